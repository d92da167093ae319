import { Bell, BellRing, CheckCheck, CircleAlert, CircleCheck, Hand, LoaderCircle } from "lucide-react";
import { rpc } from "@/rpc";
import { Badge, Button, Menu, type MenuItem } from "@/ui";
import {
  canRequestNotifications,
  countNeedingUser,
  formatThreadName,
  requestNotifications,
  STATE_LABELS,
  useAttentionEntries,
} from "./attention";
import { showConversation } from "./navigation";

const STATE_ICONS = { waiting: Hand, failed: CircleAlert, finished: CircleCheck, running: LoaderCircle };

/** Renders the count of Threads that need the user, as a button that lists them with the running ones. */
export function AttentionMenu() {
  const entries = useAttentionEntries() ?? [];
  const count = countNeedingUser(entries);
  const unreadIds = entries.filter(({ thread }) => thread.isUnread).map(({ thread }) => thread.id);
  const actions: MenuItem[] = [
    unreadIds.length > 0 && {
      label: "Mark all as read",
      icon: CheckCheck,
      run: () => Promise.all(unreadIds.map((threadId) => rpc.call("thread/acknowledge", { threadId }))),
    },
    canRequestNotifications() && {
      label: "Turn on notifications",
      icon: BellRing,
      run: requestNotifications,
    },
  ];
  const items: MenuItem[] = [
    ...entries.map((entry) => ({
      label: formatThreadName(entry),
      icon: STATE_ICONS[entry.state],
      hint: entry.needsUser ? (
        <Badge tone={entry.state === "failed" ? "danger" : entry.state === "waiting" ? "warning" : "accent"}>
          {STATE_LABELS[entry.state]}
        </Badge>
      ) : (
        STATE_LABELS[entry.state]
      ),
      run: () => showConversation(entry.thread),
    })),
    !entries.length && { label: "No Thread needs you", disabled: true, run: () => {} },
    actions.some(Boolean) && "separator",
    ...actions,
  ];
  const label = `Threads that need you: ${count}`;
  return (
    <Menu items={items}>
      <Button variant="ghost" className="header-attention" icon={Bell} aria-label={label} title={label}>
        {count > 0 && <Badge tone={entries[0]?.state === "waiting" ? "warning" : "accent"}>{count}</Badge>}
      </Button>
    </Menu>
  );
}
