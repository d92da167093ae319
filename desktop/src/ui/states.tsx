import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { getErrorMessage } from "@/rpc/errors";
import type { Tone } from "./tone";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

export function Spinner() {
  return <LoaderCircle className="spinner" aria-hidden />;
}

/** Renders a spinner that fades in after a delay, so that a fast load does not flicker. */
export function Loading({ label = "Loading…" }: { label?: string }) {
  return (
    <div className="state state-loading" role="status">
      <Spinner />
      {label}
    </div>
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function EmptyState({ icon: Icon, title, children, action }: EmptyStateProps) {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <div className="state-text">{children}</div>}
      {action && <div className="row state-actions">{action}</div>}
    </div>
  );
}

interface ErrorStateProps {
  error: unknown;
  title?: string;
  retry?(): unknown;
}

export function ErrorState({ error, title = "That did not work", retry }: ErrorStateProps) {
  const action = retry && (
    <button type="button" className="button" onClick={() => retry()}>
      Try again
    </button>
  );
  return (
    <div className="state-error column grow" role="alert">
      <EmptyState icon={CircleAlert} title={title} action={action}>
        {getErrorMessage(error)}
      </EmptyState>
    </div>
  );
}

interface NoticeProps {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
  action?: ReactNode;
}

/** Renders a banner across the top of a pane. */
export function Notice({ tone = "neutral", icon: Icon = TONE_ICONS[tone], children, action }: NoticeProps) {
  return (
    <div className="notice" data-tone={tone} role={tone === "danger" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}
