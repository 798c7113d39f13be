import { z } from 'zod';
import type { CiRun } from '../../router/model/pull-request.ts';
import type { Client } from '../http/client.ts';
import { unless } from '../http/failures.ts';
import type { Call } from '../http/site.ts';
import { runDetails } from '../repository-api.ts';

const statusesSchema = z.object({
  statuses: z
    .array(
      z.object({
        id: z.number(),
        context: z.string(),
        status: z.string(),
        description: z.string().nullish(),
        target_url: z.string().nullish(),
      }),
    )
    .nullable(),
});
const runsSchema = z.object({ workflow_runs: z.array(z.object({ id: z.number(), html_url: z.string() })).nullable() });
const jobsSchema = z.object({ jobs: z.array(z.object({ id: z.number(), html_url: z.string() })).nullable() });

const STATES: Record<string, CiRun['state'] | undefined> = {
  success: 'passed',
  skipped: 'passed',
  pending: 'running',
  error: 'failed',
  failure: 'failed',
};
/** Gitea 1.25 lists runs only for a repository's owners, and older versions not at all. */
const NO_LIST = [403, 404];
const JOB_PAGE = /(\/actions\/runs\/\d+)\/jobs\/\d+$/;

/** Every CI reports to Gitea by statuses, and so does Gitea Actions. */
export class GiteaCi {
  readonly #client: Client;
  readonly #name: string;

  constructor(client: Client, repository: string) {
    this.#client = client;
    this.#name = repository;
  }

  async runs(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    const call = this.#call(`/commits/${encodeURIComponent(commit)}/status`, signal);
    const statuses = await this.#client.pages(call, statusesSchema, (page) => page.statuses ?? []);
    return statuses.map(({ id, context, status, description, target_url: link }) => {
      // Actions links to its job by a path alone, and reports a cancelled job as a failure.
      const url = link?.startsWith('/') ? new URL(this.#client.site.url).origin + link : link;
      const isCancelled = JOB_PAGE.test(link ?? '') && description === 'Has been cancelled';
      return {
        // The ids start again at 1 for each commit.
        id: `status:${commit}:${id}`,
        name: context,
        state: isCancelled ? 'unknown' : (STATES[status] ?? 'unknown'),
        ...runDetails(description, url),
      };
    });
  }

  /** A sentence, if the repository uses Actions and its logs are out of reach. */
  async gaps(signal: AbortSignal): Promise<string[]> {
    const first = (path: string): Call => ({ ...this.#call(path, signal), query: { limit: '1', page: '1' } });
    const tasks = await unless(
      NO_LIST,
      this.#client.json(first('/actions/tasks'), z.object({ total_count: z.number() })),
    );
    if (!tasks?.total_count || (await unless(NO_LIST, this.#client.text(first('/actions/runs')))) !== undefined)
      return [];
    return [
      "The logs of Actions cannot be read, so an agent gets only a failed job's name and summary. That takes Gitea 1.26, or 1.25 and an owner's token.",
    ];
  }

  /** The numbers in a job's link are not the ids that the API takes, so the job is found by that link. */
  async log({ id, url = '' }: CiRun, signal: AbortSignal): Promise<string | undefined> {
    const [jobPage, runPage] = JOB_PAGE.exec(url) ?? [];
    if (!jobPage || !runPage) return undefined;
    const runsCall = { ...this.#call('/actions/runs', signal), query: { head_sha: id.split(':')[1] ?? '' } };
    const runs = await unless(
      NO_LIST,
      this.#client.pages(runsCall, runsSchema, (page) => page.workflow_runs ?? []),
    );
    const run = runs?.find((each) => each.html_url.endsWith(runPage));
    if (!run) return undefined;
    const jobsCall = this.#call(`/actions/runs/${run.id}/jobs`, signal);
    const jobs = await unless(
      NO_LIST,
      this.#client.pages(jobsCall, jobsSchema, (page) => page.jobs ?? []),
    );
    const job = jobs?.find((each) => each.html_url.endsWith(jobPage));
    return job && this.#client.log(this.#call(`/actions/jobs/${job.id}/logs`, signal));
  }

  #call(path: string, signal: AbortSignal): Call {
    return { path: `/repos/${this.#name}${path}`, to: `read the CI results of ${this.#name}`, signal };
  }
}
