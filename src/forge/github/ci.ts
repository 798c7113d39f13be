import { z } from 'zod';
import type { Clock } from '../../base/clock.ts';
import type { CiRun } from '../../router/model/pull-request.ts';
import type { Client } from '../http/client.ts';
import { unless } from '../http/failures.ts';
import { plainLog } from '../http/job-log.ts';
import type { Call } from '../http/site.ts';
import { runDetails } from '../repository-api.ts';

/** A refusal counts against the rate limit, so what the token may not read is left alone for this long. */
const FORBIDDEN_MS = 3_600_000;

const jobSchema = z.object({
  id: z.number(),
  name: z.string().nullish(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullish(),
});
const checkRunsSchema = z.object({
  check_runs: z.array(
    jobSchema.extend({
      app: z.object({ slug: z.string().optional() }).nullish(),
      output: z.object({ title: z.string().nullish() }).optional(),
    }),
  ),
});
const outputSchema = z.object({ output: z.object({ summary: z.string().nullish(), text: z.string().nullish() }) });
const workflowRunsSchema = z.object({
  workflow_runs: z.array(
    jobSchema.extend({ workflow_id: z.number(), event: z.string(), run_attempt: z.number().optional() }),
  ),
});
const jobsSchema = z.object({ jobs: z.array(jobSchema) });
// Its own `state` is left out: that says `pending` when there are no statuses.
const statusesSchema = z.object({
  statuses: z.array(
    z.object({
      id: z.number(),
      context: z.string(),
      state: z.string(),
      description: z.string().nullish(),
      target_url: z.string().nullish(),
    }),
  ),
});

const STATES: Record<string, CiRun['state'] | undefined> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  pending: 'running',
  error: 'failed',
  failure: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
};

/** GitHub has two kinds of result, check runs and statuses, and neither list includes the other. */
export class GitHubCi {
  readonly #client: Client;
  readonly #name: string;
  readonly #clock: Clock;
  readonly #forbiddenUntil = new Map<string, number>();

  constructor(client: Client, repository: string, clock: Clock) {
    this.#client = client;
    this.#name = repository;
    this.#clock = clock;
  }

  async runs(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    const checks = (await this.#ifAllowed('checks', () => this.#checkRuns(commit, signal))) ?? [
      ...((await this.#ifAllowed('actions', () => this.#actions(commit, signal))) ?? [
        this.#unreadable('GitHub Actions', 'Give it read access to Actions'),
      ]),
      this.#unreadable('Checks of other apps', 'A classic token with the scope repo can'),
    ];
    const statuses = await this.#ifAllowed('statuses', () => this.#statuses(commit, signal));
    return [...checks, ...(statuses ?? [this.#unreadable('Commit statuses', 'Give it read access to them')])];
  }

  /** A sentence for each kind of result that the token may not read. */
  async gaps(branch: string, signal: AbortSignal): Promise<string[]> {
    const runs = (await unless([404, 422], this.runs(branch, signal))) ?? [];
    return runs.filter(({ id }) => id.startsWith('unreadable:')).map(({ name, summary }) => `${name}: ${summary}`);
  }

  async log({ id }: CiRun, signal: AbortSignal): Promise<string | undefined> {
    const [, kind, number] = /^(job|check):(\d+)$/.exec(id) ?? [];
    if (kind === 'job') return this.#client.log(this.#call(`/actions/jobs/${number}/logs`, signal));
    if (kind === undefined) return undefined;
    // Another app keeps its log to itself, and gives GitHub a report.
    const run = await unless([403, 404], this.#client.json(this.#call(`/check-runs/${number}`, signal), outputSchema));
    const text = [run?.output.summary, run?.output.text].filter(Boolean).join('\n\n');
    return plainLog({ text, cut: false }) || undefined;
  }

  async #checkRuns(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    const call = this.#call(`/commits/${encodeURIComponent(commit)}/check-runs`, signal, { filter: 'latest' });
    const runs = await this.#client.pages(call, checkRunsSchema, (page) => page.check_runs);
    // A job of Actions has the id of its check run.
    return runs.map((run) =>
      runOf(`${run.app?.slug === 'github-actions' ? 'job' : 'check'}:${run.id}`, run, run.output?.title),
    );
  }

  async #actions(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    const call = this.#call('/actions/runs', signal, { head_sha: commit });
    const all = await this.#client.pages(call, workflowRunsSchema, (page) => page.workflow_runs);
    const latest = new Map(all.sort((a, b) => a.id - b.id).map((run) => [`${run.workflow_id} ${run.event}`, run]));
    const runs: CiRun[] = [];
    for (const run of latest.values()) {
      const jobsCall = this.#call(`/actions/runs/${run.id}/jobs`, signal, { filter: 'latest' });
      const jobs = (await this.#client.pages(jobsCall, jobsSchema, (page) => page.jobs)).map((job) =>
        runOf(`job:${job.id}`, job),
      );
      const whole = runOf(`workflow:${run.id}:${run.run_attempt ?? 1}`, run);
      // A workflow may wait for jobs that do not exist yet, or fail before it has any.
      const addsNothing = jobs.some(({ state }) => state === whole.state);
      runs.push(...jobs, ...(addsNothing ? [] : [whole]));
    }
    return runs;
  }

  async #statuses(commit: string, signal: AbortSignal): Promise<CiRun[]> {
    const call = this.#call(`/commits/${encodeURIComponent(commit)}/status`, signal);
    return (await this.#client.pages(call, statusesSchema, (page) => page.statuses)).map((status) => ({
      id: `status:${status.id}`,
      name: status.context,
      state: STATES[status.state] ?? 'unknown',
      ...runDetails(status.description, status.target_url),
    }));
  }

  async #ifAllowed(what: string, read: () => Promise<CiRun[]>): Promise<CiRun[] | undefined> {
    if (this.#clock.monotonic() < (this.#forbiddenUntil.get(what) ?? 0)) return undefined;
    const runs = await unless([403], read());
    if (!runs) this.#forbiddenUntil.set(what, this.#clock.monotonic() + FORBIDDEN_MS);
    return runs;
  }

  #unreadable(name: string, fix: string): CiRun {
    const summary = `The token in ${this.#client.site.tokenEnv} may not read these. ${fix}.`;
    return { id: `unreadable:${name}`, name, state: 'unknown', summary };
  }

  #call(path: string, signal: AbortSignal, query?: Call['query']): Call {
    return { path: `/repos/${this.#name}${path}`, query, to: `read the CI results of ${this.#name}`, signal };
  }
}

function runOf(id: string, job: z.output<typeof jobSchema>, title?: string | null): CiRun {
  const { name, status, conclusion, html_url: url } = job;
  const state = status === 'completed' ? (STATES[conclusion ?? ''] ?? 'unknown') : 'running';
  const summary =
    state === 'unknown' ? `It ended with no verdict (${conclusion?.replaceAll('_', ' ') ?? 'no reason'}).` : title;
  return { id, name: name ?? 'A workflow', state, ...runDetails(summary, url) };
}
