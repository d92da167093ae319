import { tokenizeSource } from "./tokenize";

onmessage = async ({ data }: MessageEvent<{ id: number; path: string; lines: string[] }>) => {
  const tokens = await tokenizeSource(data.path, data.lines).catch(() => []);
  postMessage({ id: data.id, tokens: tokens.map((line) => JSON.stringify(line)) });
};
