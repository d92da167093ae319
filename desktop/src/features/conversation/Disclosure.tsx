import { ChevronRight, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";

interface DisclosureProps {
  icon: LucideIcon;
  title: string;
  /** Shown at the end of the line. */
  badge?: ReactNode;
  /** Applies until the user toggles the section. */
  defaultOpen?: boolean;
  children?: ReactNode;
}

/** Renders a collapsible section. `children` are mounted only while it is open. */
export function Disclosure({
  icon: Icon,
  title,
  badge,
  defaultOpen: defaultOpen = false,
  children,
}: DisclosureProps) {
  const [userOpen, setUserOpen] = useState<boolean>();
  const open = userOpen ?? defaultOpen;
  const summary = (
    <>
      <Icon aria-hidden />
      <span className="truncate" title={title}>
        {title}
      </span>
      {children && <ChevronRight className="conversation-chevron" aria-hidden />}
      <span className="grow" />
      {badge}
    </>
  );
  return (
    <div className="conversation-disclosure">
      {children ? (
        <button
          type="button"
          className="conversation-disclosure-summary"
          aria-expanded={open}
          onClick={() => setUserOpen(!open)}
        >
          {summary}
        </button>
      ) : (
        <div className="conversation-disclosure-summary">{summary}</div>
      )}
      {open && children && <div className="conversation-disclosure-body">{children}</div>}
    </div>
  );
}
