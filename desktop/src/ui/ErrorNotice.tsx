import type { ReactNode } from "react";
import { getErrorAction, getErrorMessage } from "@/rpc/errors";
import { Button } from "./controls";
import { Notice } from "./states";
import { runAction } from "./toasts";

interface ErrorNoticeProps {
  error: unknown;
  /** Replaces the error's message. */
  children?: ReactNode;
  /** Follows the error's own button. */
  action?: ReactNode;
}

/** Renders `error` as a banner, with the button that resolves it if there is one. */
export function ErrorNotice({ error, children = getErrorMessage(error), action }: ErrorNoticeProps) {
  const errorAction = getErrorAction(error);
  const buttons = (
    <>
      {errorAction && (
        <Button small onClick={() => runAction(errorAction.run)}>
          {errorAction.label}
        </Button>
      )}
      {action}
    </>
  );
  return (
    <Notice tone="danger" action={buttons}>
      {children}
    </Notice>
  );
}
