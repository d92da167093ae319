import { expect, test } from "vitest";
import { parseEnvironmentVariables, splitCommand } from "./agentConfig";

test("a command line is split as a shell would", () => {
  expect(splitCommand(` "/My Tools/agent"  --name='a b' c\\ d "" "say \\"hi\\"" `)).toEqual([
    "/My Tools/agent",
    "--name=a b",
    "c d",
    "",
    'say "hi"',
  ]);
  expect(() => splitCommand("agent 'open")).toThrow("quote");
});

test("environment variables are parsed from dotenv and shell export syntax", () => {
  expect(parseEnvironmentVariables('export KEY="a=b c"\r\n\n# note\n URL = x ')).toEqual({
    KEY: "a=b c",
    URL: "x",
  });
  expect(() => parseEnvironmentVariables("KEY=1\nsecret")).toThrow("Line 2");
});
