import { createLazyComponent } from "./lazyComponent";

/** Renders Markdown. HTML in `text` is escaped. */
export const Markdown = createLazyComponent<{ text: string }>(
  async () => (await import("./MarkdownBody")).MarkdownBody,
  ({ text }) => <div style={{ whiteSpace: "pre-wrap" }}>{text}</div>,
);
