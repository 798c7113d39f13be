import { createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { hasVerb } from '../../../router/model/buttons.ts';
import type { BotMessage, Button } from '../../../router/model/views.ts';
import { useClickDelay } from './click-delay.ts';
import { Code, Plain, Rows } from './text.tsx';

/** What buttons do in the room that is on show. Neither rejects. */
export interface ButtonActions {
  answer(action: string): Promise<void>;
  file(notice: number): Promise<Blob | void>;
}

export const RoomActions = createContext<ButtonActions | undefined>(undefined);

export function BotMessageBody({ title, text, code, buttons }: Omit<BotMessage, 'kind'>): JSX.Element {
  const isRaceResult = buttons?.some((button) => hasVerb(button, 'diffs'));
  return (
    <>
      {title && <strong>{title}</strong>}
      <Plain text={text} />
      {code && (isRaceResult ? <Rows text={code} /> : <Code text={code} />)}
      {buttons && buttons.length > 0 && (
        <div class="buttons">
          <Buttons buttons={buttons} subject={JSON.stringify([title, text, code])} />
        </div>
      )}
    </>
  );
}

/** `subject` is the question that the buttons answer. Stop has no click delay, as it lets nothing run. */
export function Buttons({ buttons, subject = '' }: { buttons: Button[]; subject?: string }): JSX.Element[] {
  const actions = useContext(RoomActions);
  return buttons.map(({ label, action, style }) => {
    const props = { label, style, run: async () => actions?.answer(action) };
    if (hasVerb({ action }, 'stop')) return <ActionButton key={action} {...props} />;
    return <DelayedButton key={action} {...props} subject={subject} />;
  });
}

type ActionButtonProps = Omit<Button, 'action'> & { run(this: void): Promise<void> };

export function ActionButton({ label, style, run }: ActionButtonProps): JSX.Element {
  const [busy, start] = useBusy(run);
  // The second half of a double click could land on a button that has taken another's place.
  return (
    <button type="button" class={style} aria-disabled={busy} onClick={({ detail }) => detail > 1 || start()}>
      {label}
    </button>
  );
}

/** A button that ignores clicks just after it has appeared, changed or moved, and is dimmed meanwhile. */
function DelayedButton({ label, style, run, subject }: ActionButtonProps & { subject: string }): JSX.Element {
  const [busy, start] = useBusy(run);
  const delay = useClickDelay(label + subject);
  return (
    <button
      ref={delay.button}
      type="button"
      class={style}
      aria-disabled={busy || !delay.ready}
      onPointerDown={(event) => delay.press(event)}
      onKeyDown={(event) => delay.press(event)}
      onClick={(event) => delay.accepts(event) && start()}
    >
      {label}
    </button>
  );
}

/** Allows one run at a time. A busy button is `aria-disabled`, since `disabled` would drop the keyboard's focus. */
function useBusy(run: () => Promise<void>): [boolean, () => void] {
  const [busy, setBusy] = useState(false);
  const start = (): void => {
    if (busy) return;
    setBusy(true);
    void run().finally(() => setBusy(false));
  };
  return [busy, start];
}
