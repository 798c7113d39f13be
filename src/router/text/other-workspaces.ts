import { LOCAL } from '../model/chat.ts';
import type { RoomState, Turn } from '../state.ts';

const MOST_NAMED = 30;

/**
 * Tells an agent where else the person who asked can work, and how. It depends on who asks, so it goes with each turn,
 * and is no part of the rules that a CLI holds for all its turns.
 */
export function otherWorkspacesNote({ settings, place }: RoomState, { call }: Turn, others: string[] = []): string {
  if (others.length === 0) return '';
  const { workspace, folder } = settings;
  const without = folder === undefined ? 'has no workspace, only an empty folder' : 'works in a folder of its own';
  const here = workspace === undefined ? without : `works in workspace ${workspace}`;
  const more = others.length > MOST_NAMED ? ` and ${others.length - MOST_NAMED} more` : '';
  const name = others.length === 1 ? others.join() : 'NAME';
  const how =
    place.platform === LOCAL
      ? `\`/end\` and then \`/room start workspace=${name} …\` in the terminal, New room on the page, or \`roomful run --workspace ${name} …\` in a shell`
      : `\`@Roomful workspace=${name} …\``;
  return `This room ${here}. ${JSON.stringify(call.asker.name)} may also use these workspaces, which you cannot reach from here: ${others.slice(0, MOST_NAMED).join(', ')}${more}. If the job needs one, do not search for it or ask for sandbox paths. Say so, and tell them to open a room there, with the request in place of the dots: ${how}.`;
}
