import { createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { Button, Panel } from '../../router/views.ts';
import { Code, Plain } from './text.tsx';

/** What buttons do in the room that is on show. Neither rejects. */
export interface Actions {
  answer(action: string): Promise<void>;
  file(notice: number): Promise<Blob | void>;
}

export const RoomActions = createContext<Actions | undefined>(undefined);

export function PanelBody({ title, text, code, buttons }: Omit<Panel, 'kind'>): JSX.Element {
  return (
    <>
      {title && <strong>{title}</strong>}
      <Plain text={text} />
      {code && <Code text={code} />}
      {buttons && buttons.length > 0 && (
        <div class="buttons">
          <Buttons buttons={buttons} />
        </div>
      )}
    </>
  );
}

export function Buttons({ buttons }: { buttons: Button[] }): JSX.Element {
  const actions = useContext(RoomActions);
  return (
    <>
      {buttons.map(({ label, action, style }) => (
        <Press key={action} label={label} style={style} run={async () => actions?.answer(action)} />
      ))}
    </>
  );
}

export function Press({ label, style, run }: Omit<Button, 'action'> & { run(this: void): Promise<void> }): JSX.Element {
  const [busy, setBusy] = useState(false);
  const press = (event: MouseEvent): void => {
    // The second half of a double click could land on the next question's button.
    if (busy || event.detail > 1) return;
    setBusy(true);
    void run().finally(() => setBusy(false));
  };
  // Not `disabled`, which would drop the keyboard's focus.
  return (
    <button type="button" class={style} aria-disabled={busy} onClick={press}>
      {label}
    </button>
  );
}
