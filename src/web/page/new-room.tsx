import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { MODES } from '../../router/model/settings.ts';
import { Code, Plain } from './components/text.tsx';
import { errorText } from './state/api-client.ts';
import type { BotState } from './state/bot-state.ts';
import { commandOf, isSendKey, useDraft } from './state/text-draft.ts';

/** The dialog that opens a room. It sends only what the person changed, so that the config decides the rest. */
export function NewRoom({ bot, onClose }: { bot: BotState; onClose(this: void): void }): JSX.Element {
  const { agents, teams, workspaces, defaults } = bot.status;
  const dialog = useRef<HTMLDialogElement>(null);
  const draft = useDraft('new');
  const [seats, setSeats] = useState<string[]>();
  const [picked, setPicked] = useState<Partial<Record<'team' | 'mode' | 'workspace', string>>>({});
  const [problem, setProblem] = useState<{ text: string; code?: string }>();
  const seated = seats ?? defaults.agents;
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const deliver = async (text: string, id: string): Promise<boolean> => {
    const command = commandOf(text);
    const choices = { ...picked, agents: picked.team ? undefined : seats };
    const { room, answer } = await bot.post('/rooms', { ...(command ? { command } : { text }), choices }, id);
    if (!room) {
      setProblem(answer ?? { text: 'No room was opened.' });
      return false;
    }
    location.hash = `room=${room.id}`;
    dialog.current?.close();
    return true;
  };
  const open = (event: Event): void => {
    event.preventDefault();
    if (!picked.team && seated.length === 0) setProblem({ text: 'Pick at least one agent.' });
    else draft.send(deliver).catch((error: unknown) => setProblem({ text: errorText(error) }));
  };
  const select = (label: string, key: keyof typeof picked, values: readonly string[]): JSX.Element => (
    <label>
      {label}
      <select onChange={({ currentTarget: { value } }) => setPicked({ ...picked, [key]: value || undefined })}>
        <option value="">{key === 'team' ? 'None' : 'As configured'}</option>
        {values.map((value) => (
          <option key={value}>{value}</option>
        ))}
      </select>
    </label>
  );
  const toggle = (name: string): void =>
    setSeats(seated.includes(name) ? seated.filter((each) => each !== name) : [...seated, name]);
  const folders = workspaces.map(({ name }) => name);

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="new-room">
      <form onSubmit={open}>
        <h2 id="new-room">New local room</h2>
        <p class="soft">It lives in the bot, and shows in no chat service.</p>
        <label>
          First message
          <textarea
            rows={3}
            placeholder="What should the agents work on?"
            value={draft.text}
            onInput={(event) => draft.write(event.currentTarget.value)}
            onKeyDown={(event) => isSendKey(event) && open(event)}
          />
        </label>
        {!picked.team && (
          <fieldset>
            <legend>Agents</legend>
            {[...new Set([...defaults.agents, ...agents.map(({ name }) => name)])].map((name) => (
              <label key={name}>
                <input type="checkbox" checked={seated.includes(name)} onChange={() => toggle(name)} /> {name}
              </label>
            ))}
          </fieldset>
        )}
        <div class="choices">
          {teams.length > 0 && select('Team', 'team', teams)}
          {select('Mode', 'mode', MODES)}
          {folders.length > 1 && select('Workspace', 'workspace', folders)}
        </div>
        {problem && (
          <div class="problem" role="alert">
            <Plain text={problem.text} />
            {problem.code && <Code text={problem.code} />}
          </div>
        )}
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={draft.sending}>
            Open room
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
