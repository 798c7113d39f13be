import { createContext, type JSX } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { hasVerb } from '../../../router/model/buttons.ts';
import type { BotMessage, Button } from '../../../router/model/views.ts';
import { parseAction } from '../../../router/questions/button-handlers.ts';
import { useClickDelay } from './click-delay.ts';
import { Code, Plain } from './text.tsx';

/** What buttons do in the room that is on show. Neither rejects. */
export interface ButtonActions {
  answer(action: string): Promise<void>;
  file(notice: number): Promise<Blob | void>;
}

export const RoomActions = createContext<ButtonActions | undefined>(undefined);

export function BotMessageBody({ title, text, code, buttons }: Omit<BotMessage, 'kind'>): JSX.Element {
  return (
    <>
      {title && <strong>{title}</strong>}
      <Plain text={text} />
      {code && <Code text={code} />}
      {buttons && buttons.length > 0 && (
        <div class="buttons">
          <Buttons buttons={buttons} subject={JSON.stringify([title, text, code])} />
        </div>
      )}
    </>
  );
}

/** `subject` is what they answer. Stop never waits, as it lets nothing run. */
export function Buttons({ buttons, subject = '' }: { buttons: Button[]; subject?: string }): JSX.Element {
  const actions = useContext(RoomActions);
  return (
    <>
      {buttons.map(({ label, action, style }) => {
        const props = { label, style, run: async () => actions?.answer(action) };
        return hasVerb({ action }, 'stop') ? (
          <ActionButton key={action} {...props} />
        ) : (
          <Decide key={action} {...props} subject={subject} />
        );
      })}
    </>
  );
}

type PressProps = Omit<Button, 'action'> & { run(this: void): Promise<void> };

export function ActionButton({ label, style, run }: PressProps): JSX.Element {
  const [busy, start] = useBusy(run);
  // The second half of a double click could land on a button that has taken another's place.
  return (
    <button type="button" class={style} aria-disabled={busy} onClick={({ detail }) => detail > 1 || start()}>
      {label}
    </button>
  );
}

/** A button that takes no press just after it has appeared, changed or moved, and is dimmed until it does. */
function Decide({ label, style, run, subject }: PressProps & { subject: string }): JSX.Element {
  const [busy, start] = useBusy(run);
  const button = useRef<HTMLButtonElement>(null);
  const steadiness = useClickDelay(button, label + subject);
  return (
    <button
      ref={button}
      type="button"
      class={style}
      aria-disabled={busy || !steadiness.ready}
      onPointerDown={(event) => steadiness.press(event)}
      onKeyDown={(event) => steadiness.press(event)}
      onClick={(event) => steadiness.takes(event) && start()}
    >
      {label}
    </button>
  );
}

/** Runs one at a time. A busy button is `aria-disabled`, since `disabled` would drop the keyboard's focus. */
function useBusy(run: () => Promise<void>): [boolean, () => void] {
  const [busy, setBusy] = useState(false);
  const start = (): void => {
    if (busy) return;
    setBusy(true);
    void run().finally(() => setBusy(false));
  };
  return [busy, start];
}
