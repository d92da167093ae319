import { Bot } from "lucide-react";
import { invalidateQueries, rpc } from "@/rpc";
import { Button, showErrorToast } from "@/ui";

/** Offers to have one of `agents` write the specs from now on, and calls `onChosen` once that is saved. */
export function AgentOffer({ agents, onChosen }: { agents: string[]; onChosen(): void }) {
  async function chooseAgent(searchAgent: string) {
    await rpc.call("settings/update", { searchAgent });
    void invalidateQueries("settings/read");
    onChosen();
  }

  return (
    <section className="search-card search-callout" data-tone="accent" aria-labelledby="search-agent-offer">
      <Bot aria-hidden />
      <div className="stack grow">
        <h3 id="search-agent-offer">Let your agent read the request</h3>
        <p>
          It adds the synonyms that the built-in parser lacks. It gets only the request, in an empty
          directory, and every permission is denied. The choice is saved in Settings.
        </p>
        <div className="row wrapping">
          {agents.map((agent) => (
            <Button key={agent} small onClick={() => chooseAgent(agent).catch(showErrorToast)}>
              Use {agent}
            </Button>
          ))}
        </div>
      </div>
    </section>
  );
}
