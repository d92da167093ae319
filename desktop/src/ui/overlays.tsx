// The parts of dialogs and toasts that need Radix. They share a chunk, which `OverlayHost` loads.
import { X } from "lucide-react";
import { Dialog as RadixDialog, Toast as RadixToast } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "./controls";
import { Spinner, TONE_ICONS } from "./states";
import { dismissToast, runAction, useToasts } from "./toasts";

interface DialogProps {
  title: string;
  onClose(): void;
  children: ReactNode;
  footer?: ReactNode;
  /** `palette` is for pickers: near the top, with no visible title and no padding. */
  size?: "normal" | "wide" | "palette";
  role?: "dialog" | "alertdialog";
}

export function ModalDialog({
  title,
  onClose,
  children,
  footer,
  size = "normal",
  role = "dialog",
}: DialogProps) {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  const isPalette = size === "palette";
  const [hasInput, setHasInput] = useState(false);
  return (
    <RadixDialog.Root open onOpenChange={onClose}>
      <RadixDialog.Portal>
        {/* An accidental click outside must not discard typed text. */}
        <RadixDialog.Overlay className="overlay" onClick={hasInput ? undefined : () => onClose()} />
        <RadixDialog.Content
          className="dialog"
          data-size={size}
          role={role}
          aria-describedby={undefined}
          onChange={({ target }) =>
            target.matches("textarea, input:not([type=checkbox])") && setHasInput(!isPalette)
          }
          // Radix would close on the second press of the double-click that opened the dialog.
          onInteractOutside={(event) => event.preventDefault()}
          onOpenAutoFocus={(event) => {
            // An `autoFocus` field already has focus. Otherwise focus the dialog: its first button may be
            // destructive.
            if (isPalette) return;
            event.preventDefault();
            (event.target as HTMLElement).focus();
          }}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            // The dialog's action may already have moved focus.
            if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
          }}
        >
          <RadixDialog.Title className={isPalette ? "sr-only" : "dialog-title"}>{title}</RadixDialog.Title>
          {isPalette ? children : <div className="dialog-body stack">{children}</div>}
          {footer && <div className="dialog-footer">{footer}</div>}
          {!isPalette && <IconButton className="dialog-close" icon={X} label="Close" onClick={onClose} />}
        </RadixDialog.Content>
      </RadixDialog.Portal>
    </RadixDialog.Root>
  );
}

export function ToastList() {
  return (
    <RadixToast.Provider>
      {useToasts().map(({ id, message, tone = "success", action, busy }) => {
        const Icon = TONE_ICONS[tone];
        return (
          <RadixToast.Root
            key={id}
            className="toast"
            data-tone={tone}
            duration={busy ? Infinity : action || tone === "danger" ? 12_000 : 3500}
            onOpenChange={() => dismissToast(id)}
          >
            {busy ? <Spinner /> : <Icon aria-hidden />}
            <RadixToast.Description className="grow">{message}</RadixToast.Description>
            {action && (
              <RadixToast.Action asChild altText={action.label}>
                <Button small onClick={() => runAction(action.run)}>
                  {action.label}
                </Button>
              </RadixToast.Action>
            )}
            <RadixToast.Close asChild>
              <IconButton small icon={X} label="Dismiss" />
            </RadixToast.Close>
          </RadixToast.Root>
        );
      })}
      <RadixToast.Viewport className="toasts" />
    </RadixToast.Provider>
  );
}
