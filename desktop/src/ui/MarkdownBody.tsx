import "./markdown.css";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { isWebLink } from "@/transport/transport";
import { Link } from "./Link";

function WebLinkOrText({ to, children }: { to?: string; children: ReactNode }) {
  return to && isWebLink(to) ? <Link href={to}>{children}</Link> : children;
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <WebLinkOrText to={href}>{children}</WebLinkOrText>,
  // Images become links: loading one would reveal to its host that the text was viewed.
  img: ({ src, alt }) => <WebLinkOrText to={src}>{alt || "image"}</WebLinkOrText>,
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label="Done" />,
};

export const MarkdownBody = memo(function MarkdownBody({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
