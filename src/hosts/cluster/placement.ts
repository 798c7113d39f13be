import type { Needs } from '../fleet.ts';
import type { Sighted } from './heartbeats.ts';

const list = new Intl.ListFormat('en-GB');

/** What a worker lacks for a room, in words. */
export function lacks({ offer }: Pick<Sighted, 'offer'>, { workspace, agents }: Needs): string[] {
  const hasWorkspace = workspace === undefined || offer?.workspaces.some(({ name }) => name === workspace);
  const absent = [...new Set(agents)].filter((agent) => !offer?.agents.some((each) => each.agent === agent));
  return [...(hasWorkspace ? [] : [`workspace ${workspace}`]), ...absent.map((agent) => `agent ${agent}`)];
}

export function missingWords(workers: Sighted[], needs: Needs): string {
  const wanted = `It needs ${list.format(lacks({}, needs))}.`;
  const told = workers.flatMap((worker) => {
    const { name, offer, beat } = worker;
    const lacking = lacks(worker, needs);
    if (!beat) return lacking.length === 0 ? [`${name} has all that, and is not running.`] : [];
    if (!offer) return [`${name} runs another version of Roomful.`];
    return [lacking.length > 0 ? `${name} lacks ${list.format(lacking)}.` : `${name} is shutting down.`];
  });
  return [wanted, ...(told.length > 0 ? told : ['No worker is running.'])].join(' ');
}
