import "./conversation.css";
import { Bot, MessagesSquare } from "lucide-react";
import { TrustNotice, useIntent, useMarkAsRead, useWorkspace } from "@/frame";
import { useRpc } from "@/rpc";
import { EmptyState, ErrorState, Loading } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { HooksOffer } from "../hooks/HooksOffer";
import { showAgentsDialog } from "./AgentsDialog";
import { Composer } from "./Composer";
import { useTurnHistory } from "./useTurnHistory";

const TurnLog = createLazyComponent(
  async () => (await import("./TurnLog")).TurnLog,
  () => <Loading label="Loading the conversation…" />,
);

export default function Conversation() {
  const { threadId } = useWorkspace();
  const { records, hasEarlier, error, loadEarlier, retry } = useTurnHistory(threadId);
  const agents = useRpc("agent/list", {}, { refetchOnWindowFocus: true });
  useMarkAsRead();
  useIntent("setUpAgents", () => void showAgentsDialog());
  if (error) return <ErrorState error={error} title="The conversation cannot be read" retry={retry} />;
  if (!records || agents.isPending) return <Loading label="Loading the conversation…" />;

  const turns = records.map(({ turn }) => turn);
  return (
    <>
      <TrustNotice>Agents cannot run in it.</TrustNotice>
      <HooksOffer />
      {records.length ? (
        <TurnLog records={records} hasEarlier={hasEarlier} loadEarlier={loadEarlier} />
      ) : (
        <EmptyConversation hasAgents={Boolean(agents.data?.agents.length)} />
      )}
      <Composer agents={agents.data?.agents ?? []} agentsError={agents.error} turns={turns} />
    </>
  );
}

function EmptyConversation({ hasAgents }: { hasAgents: boolean }) {
  return (
    <EmptyState icon={hasAgents ? MessagesSquare : Bot} title="No Turns yet">
      <p>
        {hasAgents ? "Send a prompt below" : "Add an agent to prompt it from here"}, or run any agent in a
        terminal:
      </p>
      <code className="conversation-example">workbench run -- claude</code>
      <p>Each Turn shows what it changed, and can be reverted on its own.</p>
    </EmptyState>
  );
}
