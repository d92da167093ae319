import type { ReactNode } from "react";

interface RunHeaderProps {
  icon: ReactNode;
  title: ReactNode;
  subtitle: ReactNode;
  children: ReactNode;
}

export function RunHeader({ icon, title, subtitle, children }: RunHeaderProps) {
  return (
    <div className="tests-heading">
      {icon}
      <div className="tests-heading-text">
        <h2 className="row" aria-live="polite">
          {title}
        </h2>
        <p className="truncate muted small">{subtitle}</p>
      </div>
      <div className="row wrapping">{children}</div>
    </div>
  );
}
