import type { WorkerNeeds } from '../fleet.ts';
import type { WorkerStatus } from './heartbeats.ts';

const list = new Intl.ListFormat('en-GB');

/** Names the workspace and the agents that a room needs and a worker lacks. */
export function missingCapabilities(
  { capabilities }: Pick<WorkerStatus, 'capabilities'>,
  { workspace, agents }: WorkerNeeds,
): string[] {
  const hasWorkspace = workspace === undefined || capabilities?.workspaces.some(({ name }) => name === workspace);
  const absent = [...new Set(agents)].filter((agent) => !capabilities?.agents.some((each) => each.agent === agent));
  return [...(hasWorkspace ? [] : [`workspace ${workspace}`]), ...absent.map((agent) => `agent ${agent}`)];
}

export function explainNoWorker(workers: WorkerStatus[], needs: WorkerNeeds): string {
  const wanted = `It needs ${list.format(missingCapabilities({}, needs))}.`;
  const reasons = workers.flatMap((worker) => {
    const { name, capabilities, heartbeat } = worker;
    const lacking = missingCapabilities(worker, needs);
    if (!heartbeat) return lacking.length === 0 ? [`${name} has all that, and is not running.`] : [];
    if (!capabilities) return [`${name} runs another version of Roomful.`];
    return [lacking.length > 0 ? `${name} lacks ${list.format(lacking)}.` : `${name} is shutting down.`];
  });
  return [wanted, ...(reasons.length > 0 ? reasons : ['No worker is running.'])].join(' ');
}
