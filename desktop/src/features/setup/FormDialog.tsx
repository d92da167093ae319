import { type ReactNode, useId, useState } from "react";
import { Button, Dialog, ErrorNotice } from "@/ui";

interface FormDialogProps {
  title: string;
  action: string;
  disabled?: boolean;
  children: ReactNode;
  /** If it rejects, the dialog stays open and shows why. */
  submit(): Promise<unknown>;
  close(isSubmitted?: boolean): void;
}

export function FormDialog({ title, action, disabled, children, submit, close }: FormDialogProps) {
  const formId = useId();
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();

  async function submitForm() {
    setBusy(true);
    try {
      await submit();
      close(true);
    } catch (error) {
      setFailure(error);
      setBusy(false);
    }
  }

  const footer = (
    <>
      <Button onClick={() => close()}>Cancel</Button>
      <Button variant="primary" type="submit" form={formId} busy={busy} disabled={disabled}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={() => close()} footer={footer}>
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) void submitForm();
        }}
      >
        {children}
      </form>
      {Boolean(failure) && <ErrorNotice error={failure} />}
    </Dialog>
  );
}
