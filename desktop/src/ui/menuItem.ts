import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface MenuAction {
  label: string;
  icon?: LucideIcon;
  keys?: string;
  hint?: ReactNode;
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
  /** A rejection is shown as a toast. */
  run(): unknown;
}

/** False and undefined are skipped, so that items can be conditional. */
export type MenuItem = MenuAction | "separator" | false | undefined;
