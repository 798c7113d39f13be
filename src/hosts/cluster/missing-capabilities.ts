import type { WorkerNeeds } from '../fleet.ts';
import type { WorkerStatus } from './heartbeats.ts';

const list = new Intl.ListFormat('en-GB');

/** What a worker lacks for a room, in words. */
export function missingCapabilities(
  { capabilities: offer }: Pick<WorkerStatus, 'capabilities'>,
  { workspace, agents }: WorkerNeeds,
): string[] {
  const hasWorkspace = workspace === undefined || offer?.workspaces.some(({ name }) => name === workspace);
  const absent = [...new Set(agents)].filter((agent) => !offer?.agents.some((each) => each.agent === agent));
  return [...(hasWorkspace ? [] : [`workspace ${workspace}`]), ...absent.map((agent) => `agent ${agent}`)];
}

export function explainNoWorker(workers: WorkerStatus[], needs: WorkerNeeds): string {
  const wanted = `It needs ${list.format(missingCapabilities({}, needs))}.`;
  const told = workers.flatMap((worker) => {
    const { name, capabilities: offer, heartbeat: beat } = worker;
    const lacking = missingCapabilities(worker, needs);
    if (!beat) return lacking.length === 0 ? [`${name} has all that, and is not running.`] : [];
    if (!offer) return [`${name} runs another version of Roomful.`];
    return [lacking.length > 0 ? `${name} lacks ${list.format(lacking)}.` : `${name} is shutting down.`];
  });
  return [wanted, ...(told.length > 0 ? told : ['No worker is running.'])].join(' ');
}
