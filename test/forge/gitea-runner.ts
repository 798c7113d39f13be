import { inject } from 'vitest';
import { until } from '../support/wait.ts';
import { giteaApi } from './support/gitea-api.ts';

/** Stands in for a runner of Gitea Actions, over its real protocol. The function takes the next job and fails it. */
export async function registerRunner(repository: string) {
  const { origin }: { origin: string } = inject('gitea');
  const headers = { 'content-type': 'application/json' };
  async function call(method: string, body: object) {
    const url = `${origin}/api/actions/runner.v1.RunnerService/${method}`;
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method}: ${await response.text()}`);
    return response.json();
  }
  const { token } = await giteaApi(origin)('dana', `POST /repos/${repository}/actions/runners/registration-token`);
  const { runner } = await call('Register', { name: 'runner', token, labels: ['test'] });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });

  return async (logOf: (job: string) => string) => {
    const task = await until(async () => (await call('FetchTask', {})).task, 90_000);
    const time = new Date().toISOString();
    await call('UpdateLog', { taskId: task.id, rows: [{ time, content: logOf(task.context.job) }], noMore: true });
    await call('UpdateTask', { state: { id: task.id, result: 'RESULT_FAILURE', stoppedAt: time } });
  };
}
