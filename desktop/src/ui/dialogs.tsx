import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { Button } from "./controls";
import { ErrorNotice } from "./ErrorNotice";
import { createLazyComponent } from "./lazyComponent";

/** A modal dialog, open for as long as it is rendered. */
export const Dialog = createLazyComponent(async () => (await import("./overlays")).ModalDialog);

export const useOpenDialogs = create<{ id: number; node: ReactNode }[]>(() => []);
let nextId = 0;

/** Shows a dialog from anywhere, and resolves with what it passes to `close`. */
export function showDialog<T = void>(
  render: (close: (value?: T) => void) => ReactNode,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const id = nextId++;
    const node = render((value) => {
      useOpenDialogs.setState((dialogs) => dialogs.filter((dialog) => dialog.id !== id), true);
      resolve(value);
    });
    useOpenDialogs.setState((dialogs) => [...dialogs, { id, node }], true);
  });
}

interface ConfirmOptions {
  title: string;
  body?: ReactNode;
  /** The verb on the button. */
  action: string;
  danger?: boolean;
}

/** Shows a confirmation dialog and resolves with the answer. Cancel has focus, so an accidental Enter is safe. */
export async function confirmAction({ title, body, action, danger }: ConfirmOptions): Promise<boolean> {
  const isConfirmed = await showDialog<boolean>((close) => (
    <Dialog
      title={title}
      role="alertdialog"
      onClose={() => close()}
      footer={
        <>
          <Button autoFocus onClick={() => close()}>
            Cancel
          </Button>
          <Button variant={danger ? "danger" : "primary"} onClick={() => close(true)}>
            {action}
          </Button>
        </>
      }
    >
      {body}
    </Dialog>
  ));
  return isConfirmed ?? false;
}

interface TextPromptOptions {
  title: string;
  label: string;
  action: string;
  initial?: string;
  placeholder?: string;
  body?: ReactNode;
  /** Opens a picker whose result fills the field. */
  browse?(): Promise<string | null>;
  /** If it rejects, the dialog stays open and shows why. */
  submit?(text: string): Promise<unknown>;
}

/** Asks for one line of text. Resolves with undefined if the user cancels. */
export function promptText(prompt: TextPromptOptions): Promise<string | undefined> {
  return showDialog<string>((close) => <TextPromptDialog {...prompt} close={close} />);
}

function TextPromptDialog({ close, browse, ...prompt }: TextPromptOptions & { close(text?: string): void }) {
  const [text, setText] = useState(prompt.initial ?? "");
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();

  async function submitText() {
    setBusy(true);
    try {
      await prompt.submit?.(text);
      close(text);
    } catch (error) {
      setFailure(error);
      setBusy(false);
    }
  }

  return (
    <Dialog
      title={prompt.title}
      onClose={() => close()}
      footer={
        <>
          {browse && (
            <Button onClick={() => void browse().then((picked) => picked && setText(picked))}>Browse…</Button>
          )}
          <span className="grow" />
          <Button onClick={() => close()}>Cancel</Button>
          <Button variant="primary" type="submit" form="text-prompt" busy={busy} disabled={!text.trim()}>
            {prompt.action}
          </Button>
        </>
      }
    >
      {prompt.body}
      <form
        id="text-prompt"
        onSubmit={(event) => {
          event.preventDefault();
          void submitText();
        }}
      >
        <label className="field">
          {prompt.label}
          <input
            className="input"
            autoFocus
            value={text}
            placeholder={prompt.placeholder}
            onFocus={(event) => event.target.select()}
            onChange={(event) => setText(event.target.value)}
          />
        </label>
      </form>
      {Boolean(failure) && <ErrorNotice error={failure} />}
    </Dialog>
  );
}
