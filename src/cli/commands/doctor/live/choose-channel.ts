import { messageOf, SetupError } from '../../../../base/errors.ts';
import type { LiveProbe } from '../../../../platforms/live-probe.ts';
import type { ChannelChoice } from './parse-channel.ts';

/** Finds the one platform that has the channel. `probes` are those that the choice leaves open. */
export async function chooseChannel(
  probes: LiveProbe[],
  choice: ChannelChoice,
): Promise<{ probe: LiveProbe; id: string }> {
  const problems: string[] = [];
  const lists = probes.map(async (probe) => {
    try {
      const ids = 'id' in choice ? [choice.id] : await probe.findChannels(choice.name);
      return ids.map((id) => ({ probe, id }));
    } catch (error) {
      problems.push(messageOf(error));
      return [];
    }
  });
  const found = (await Promise.all(lists)).flat();
  const [first] = found;
  // A platform that could not be searched may have the channel that is meant.
  if (first && found.length === 1 && problems.length === 0) return first;
  const ids = found.map(({ probe, id }) => `${id} (${probe.platform.name})`).join(', ');
  const reason = first
    ? `That name may mean several channels. Give a link, or an id: ${ids}.`
    : "No channel of that name was found. Check the spelling, and that the bot is in it, or give the channel's link.";
  throw new SetupError([reason, ...problems].join('\n'));
}
