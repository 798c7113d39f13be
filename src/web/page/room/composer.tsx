import type { JSX, RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { parseCommand } from '../../../router/commands/parser.ts';
import { COMMANDS } from '../../../router/commands/table.ts';
import { LOCAL } from '../../../router/model/chat.ts';
import type { RoomSummary } from '../../api-types.ts';
import { platformLabel } from '../labels.ts';
import { errorText } from '../state/api-client.ts';
import type { BotState } from '../state/bot-state.ts';
import { commandOf, isSendKey, useDraft } from '../state/text-draft.ts';
import type { PrivateReply } from './room.tsx';

interface Props {
  bot: BotState;
  room: RoomSummary;
  box: RefObject<HTMLTextAreaElement | null>;
  show(this: void, answer: PrivateReply | undefined): void;
  onSent(this: void): void;
}

export function Composer({ bot, room, box, show, onSent }: Props): JSX.Element {
  const draft = useDraft(room.id);
  const prefix = /^\/(?:room )?([a-z]*)$/i.exec(draft.text)?.[1]?.toLowerCase();
  const suggestions = COMMANDS.filter(
    ({ name }) => prefix !== undefined && name !== 'start' && name.startsWith(prefix),
  );

  const deliver = async (text: string, id: string): Promise<boolean> => {
    const command = commandOf(text);
    const parsed = command === undefined ? undefined : parseCommand(command);
    if (parsed && 'error' in parsed) {
      show({ text: parsed.error, failed: true });
      return false;
    }
    const { message, answer } = await (command === undefined
      ? bot.post(`/rooms/${room.id}/messages`, { text }, id)
      : bot.post(`/rooms/${room.id}/commands`, { command: command || 'help' }, id));
    show(answer);
    onSent();
    // The room has refused a message, or a command with an argument, if all that comes back is a private reply.
    return !answer || message !== undefined || parsed?.command.argument === '';
  };
  const send = (event: Event): void => {
    event.preventDefault();
    if (draft.text.trim() === '') return;
    draft
      .send(deliver)
      .catch((error: unknown) => show({ text: `${errorText(error)} Your text is still here.`, failed: true }));
  };
  const complete = (name: string): void => {
    draft.write(`/${name} `);
    box.current?.focus();
  };
  const keyDown = (event: KeyboardEvent): void => {
    const [only, another] = suggestions;
    if (isSendKey(event)) send(event);
    else if (event.key === 'Tab' && !event.shiftKey && only && !another) {
      event.preventDefault();
      complete(only.name);
    }
  };

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = 'auto';
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.text]);

  const where = room.place.platform === LOCAL ? 'Write here' : `Write to ${platformLabel(room)}`;
  return (
    <form class="composer" onSubmit={send}>
      <textarea
        ref={box}
        rows={1}
        aria-label="Message"
        placeholder={room.open ? `${where}, or /help` : 'Ended. /resume reopens it'}
        value={draft.text}
        onInput={(event) => draft.write(event.currentTarget.value)}
        onKeyDown={keyDown}
      />
      {suggestions.length > 0 && (
        <div class="commands" role="group" aria-label="Commands">
          {suggestions.map(({ name, summary }) => (
            <button key={name} type="button" onClick={() => complete(name)}>
              <code>/{name}</code> {summary}
            </button>
          ))}
        </div>
      )}
      <button type="submit" class="primary" aria-disabled={draft.sending || draft.text.trim() === ''}>
        Send
      </button>
    </form>
  );
}
