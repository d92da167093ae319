import "./settings.css";
import { Undo2, X } from "lucide-react";
import { useState } from "react";
import type { SettingState } from "@/generated/protocol";
import { getErrorMessage, invalidateQueries, rpc, useRpc } from "@/rpc";
import { Badge, Button, Dialog, ErrorState, IconButton, Loading, Notice, showDialog, showToast } from "@/ui";
import { SETTING_FIELDS } from "./settingFields";

type SettingName = SettingState["name"];
/** Null removes a setting. An omitted setting keeps its value, so a secret never has to be read back. */
type SettingChanges = Partial<Record<SettingName, string | null>>;

const NAMES = Object.keys(SETTING_FIELDS) as SettingName[];
const GROUPS = [...new Set(NAMES.map((name) => SETTING_FIELDS[name].group))];

export function openSettings(): Promise<void> {
  return showDialog((close) => <SettingsDialog close={() => close()} />);
}

function SettingsDialog({ close }: { close(): void }) {
  const { data, error, refetch } = useRpc("settings/read", {}, { refetchOnMount: "always" });
  const [changes, setChanges] = useState<SettingChanges>({});
  const [saving, setSaving] = useState(false);
  const [failure, setFailure] = useState("");
  const changed = Object.values(changes).some((value) => value !== undefined);

  async function saveSettings() {
    setSaving(true);
    try {
      await rpc.call("settings/update", changes);
      void invalidateQueries("settings/read");
      showToast("Saved the settings");
      close();
    } catch (saveError) {
      setFailure(getErrorMessage(saveError));
      setSaving(false);
    }
  }

  const footer = (
    <>
      <div className="grow">{failure && <Notice tone="danger">{failure}</Notice>}</div>
      <Button onClick={close}>Cancel</Button>
      <Button variant="primary" type="submit" form="search-settings" busy={saving} disabled={!changed}>
        Save
      </Button>
    </>
  );
  const settings = NAMES.flatMap((name) => data?.settings.find((setting) => setting.name === name) ?? []);
  return (
    <Dialog title="Settings" size="wide" onClose={close} footer={footer}>
      {error ? (
        <ErrorState error={error} title="The settings cannot be read" retry={refetch} />
      ) : !data ? (
        <Loading />
      ) : (
        <form
          id="search-settings"
          className="search-settings"
          onSubmit={(event) => {
            event.preventDefault();
            void saveSettings();
          }}
        >
          <p className="muted">
            Search works with none of these. They are kept in <code>{data.path}</code>, which only you can
            read. A key is never shown again.
          </p>
          {GROUPS.map((group) => (
            <fieldset key={group}>
              <legend>{group}</legend>
              {settings
                .filter(({ name }) => SETTING_FIELDS[name].group === group)
                .map((setting) => (
                  <SettingField
                    key={setting.name}
                    setting={setting}
                    change={changes[setting.name]}
                    onChange={(value) => setChanges({ ...changes, [setting.name]: value })}
                  />
                ))}
            </fieldset>
          ))}
        </form>
      )}
    </Dialog>
  );
}

interface SettingFieldProps {
  setting: SettingState;
  change: string | null | undefined;
  onChange(change: string | null | undefined): void;
}

function SettingField({
  setting: { name, secret, source, value, ...setting },
  change,
  onChange,
}: SettingFieldProps) {
  const { title } = SETTING_FIELDS[name];
  const id = `search-setting-${name}`;
  const isFromEnvironment = source === "environment";
  const removed = change === null;
  const secretHint = removed ? "Will be removed" : source === "unset" ? "" : "••••••••••••";
  return (
    <div className="search-setting">
      <div>
        <label htmlFor={id}>{title}</label>
        <p id={`${id}-about`} className="muted small">
          {setting.description}
        </p>
      </div>
      <div className="search-setting-value">
        <input
          id={id}
          className="input grow"
          type={secret ? "password" : "text"}
          autoComplete={secret ? "new-password" : "off"}
          aria-describedby={`${id}-about`}
          disabled={isFromEnvironment}
          placeholder={secret ? secretHint : source === "default" ? (value ?? "") : ""}
          value={change ?? (source === "default" ? "" : (value ?? ""))}
          // An empty secret field means "unchanged", because secrets are never loaded into it.
          onChange={({ target }) => onChange(secret ? target.value.trim() || undefined : target.value)}
        />
        {isFromEnvironment && (
          <Badge title="An environment variable wins over the file">Set by {setting.variable}</Badge>
        )}
        {secret && source === "file" && (
          <IconButton
            icon={removed ? Undo2 : X}
            label={`${removed ? "Keep" : "Remove"} the saved ${title}`}
            onClick={() => onChange(removed ? undefined : null)}
          />
        )}
      </div>
    </div>
  );
}
