import { notesBriefing } from '../memory/briefing.ts';
import type { ChannelNote } from '../memory/channel-note.ts';
import type { RoomRules } from '../model/agent.ts';
import type { RoomState, Seat } from '../state.ts';
import { unusedTag } from '../text/prompt.ts';

/** This may stay in the session, so it must also hold in the room's later turns. */
const IN_A_TERMINAL =
  'A person may open you in a terminal. A prompt that is not from Roomful is theirs. Your reply to it is not posted, and markers such as [NEXT], [FILE] and [REMEMBER] do nothing in it, so name a file by its path instead.';

/** What a CLI is told in a terminal, where no prompt of the room's reaches it. */
export function terminalRules(state: RoomState, { name, role }: Seat, notes: ChannelNote[]): RoomRules {
  const briefing = [
    `You are ${name}.${role ? ` Your role: ${role.trim()}` : ''}`,
    ...(state.settings.prompt ? [`The room's instructions: ${state.settings.prompt.trim()}`] : []),
    IN_A_TERMINAL,
    ...notesBriefing(state, notes, unusedTag(notes.flatMap(({ by, text }) => [by.name, text]))),
  ];
  return { briefing: briefing.map((part) => part.toWellFormed()), known: [] };
}
