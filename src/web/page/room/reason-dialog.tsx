import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Form } from '../../../router/model/views.ts';
import { Plain } from '../components/text.tsx';
import { errorText } from '../state/api-client.ts';
import type { BotState } from '../state/bot-state.ts';
import { isSendKey, useDraft } from '../state/text-draft.ts';

interface ReasonDialogProps {
  bot: BotState;
  room: string;
  form: Form;
  onClose(this: void): void;
}

/** Asks for a button's reason, or a changed text. If the room does not take it, the dialog stays open with the text and the cause. */
export function ReasonDialog({ bot, room, form, onClose }: ReasonDialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const draft = useDraft(form.action);
  const [problem, setProblem] = useState<string>();
  const isEdit = form.value !== undefined;
  useLayoutEffect(() => {
    if (form.value !== undefined && draft.text === '') draft.write(form.value);
    dialog.current?.showModal();
  }, []);
  // An edited text has several lines, so Enter alone makes a new one.
  const sends = (event: KeyboardEvent): boolean => isSendKey(event) && (!isEdit || event.ctrlKey || event.metaKey);

  const deliver = async (reason: string, id: string): Promise<boolean> => {
    const { answer } = await bot.post(`/rooms/${room}/answers`, { action: form.action, reason }, id);
    if (answer) setProblem(answer.text);
    else dialog.current?.close();
    return !answer;
  };
  const send = (event: Event): void => {
    event.preventDefault();
    if (draft.text.trim() === '') setProblem('Write something first.');
    else draft.send(deliver).catch((error: unknown) => setProblem(errorText(error)));
  };

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="reason-title">
      <form onSubmit={send}>
        <h2 id="reason-title">{form.title}</h2>
        <p class="soft">{form.hint}</p>
        <label>
          {form.label}
          <textarea
            rows={isEdit ? 12 : 4}
            value={draft.text}
            onInput={(event) => draft.write(event.currentTarget.value)}
            onKeyDown={(event) => sends(event) && send(event)}
          />
        </label>
        {problem && (
          <div class="problem" role="alert">
            <Plain text={problem} />
          </div>
        )}
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={draft.sending}>
            Send
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
