import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { formatShortcut } from "./shortcuts";
import { Spinner } from "./states";
import type { Tone } from "./tone";

interface ButtonProps extends ComponentProps<"button"> {
  variant?: "default" | "primary" | "danger" | "ghost";
  small?: boolean;
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
}

export function Button({ variant, small, icon: Icon, busy, className = "", children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-small={small || undefined}
      aria-busy={busy}
      {...rest}
      onClick={busy ? (event) => event.preventDefault() : rest.onClick}
    >
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ButtonProps {
  icon: LucideIcon;
  label: string;
  keys?: string;
}

export function IconButton({ label, keys, className = "", ...rest }: IconButtonProps) {
  const title = keys ? `${label} (${formatShortcut(keys)})` : label;
  return (
    <Button
      variant="ghost"
      className={`icon-button ${className}`}
      aria-label={label}
      title={title}
      {...rest}
    />
  );
}

export function Badge({ tone, ...rest }: { tone?: Tone } & ComponentProps<"span">) {
  return <span className="badge" data-tone={tone} {...rest} />;
}

export function Kbd({ keys }: { keys: string }) {
  return <kbd className="kbd">{formatShortcut(keys)}</kbd>;
}

interface SegmentedControlProps<T> {
  label: string;
  value: T;
  options: readonly { value: T; label: ReactNode; title?: string }[];
  onChange(value: NoInfer<T>): void;
}

export function SegmentedControl<T extends string>({
  label,
  value,
  options,
  onChange,
}: SegmentedControlProps<T>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          title={option.title}
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
