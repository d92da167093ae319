import { Button } from "@/ui";

interface CommandFieldProps {
  label: string;
  value: string;
  /** Offered while the field is empty. It is used only after a click. */
  suggestion: string | null;
  onChange(value: string): void;
}

export function CommandField({ label, value, suggestion, onChange }: CommandFieldProps) {
  return (
    <>
      <label className="field">
        {label}
        <input className="input mono" value={value} onChange={(event) => onChange(event.target.value)} />
      </label>
      {suggestion && !value && (
        <div className="row small">
          <span className="grow muted">
            Suggested: <code>{suggestion}</code>
          </span>
          <Button
            small
            aria-label={`Use the suggested ${label.toLowerCase()}`}
            onClick={() => onChange(suggestion)}
          >
            Use it
          </Button>
        </div>
      )}
    </>
  );
}
