import type { ComponentProps } from "react";
import { rpc } from "@/rpc";

/** Opens a web address in the user's browser, never in the Inspector's own window. */
export function Link({ href, ...rest }: ComponentProps<"a"> & { href: string }) {
  return (
    <a
      href={href}
      title={href}
      rel="noreferrer"
      {...rest}
      onClick={(event) => {
        event.preventDefault();
        rpc.transport?.openLink(href);
      }}
    />
  );
}
