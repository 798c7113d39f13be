import { z } from 'zod';
import { type AgentQuestion, valuesOf } from '../../../router/model/inquiry.ts';
import { CLAUDE_QUESTION_TOOL } from '../../catalog/main-clis.ts';
import { areInOutput } from '../../permissions/output-files.ts';
import { isPlanFile } from '../../permissions/plan-files.ts';
import { isReadingCommand } from '../../permissions/policy.ts';
import type { DriverContext, TurnReporter } from '../driver.ts';
import { elicit } from '../elicitation.ts';
import { OpenRequests, unsupportedNote } from '../open-requests.ts';
import type { ControlRequest } from './messages.ts';
import { claudeRequest } from './tool-requests.ts';

type Request = ControlRequest['request'];
type ToolAnswer = { behavior: 'allow'; updatedInput: object } | { behavior: 'deny'; message: string };

/** Tools that change nothing by themselves. A subagent's own calls are asked about. */
const READING_TOOLS = ['Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'Task', 'Agent', 'Skill'];

/**
 * At `full`, and in its own sandbox at `auto`, Claude Code would use these without asking, even while it plans. At
 * `read-only`, a hook of the user's could allow them.
 */
export const PLAN_GATE_HOOK = { matcher: '^(Bash|Edit|Write|NotebookEdit|mcp__.*)$', hookCallbackIds: ['plan-gate'] };

/** Answers Claude Code's requests: for leave to use a tool, for answers, and for the approval of a plan. */
export class ClaudeRequests {
  readonly #context: DriverContext;
  readonly #open = new OpenRequests();
  /** The permission mode that the process started in, which is that of its level. */
  #ownMode: string | undefined;
  #mode: string | undefined;

  constructor(context: DriverContext) {
    this.#context = context;
  }

  onMode(mode: string, turn: TurnReporter): void {
    turn.planMode(mode === 'plan');
    this.#ownMode ??= mode;
    this.#mode = mode;
  }

  /** Ends a plan mode that the last turn left on, as a new process would. */
  restoreMode(): void {
    if (this.#mode === this.#ownMode) return;
    const request = { subtype: 'set_permission_mode', mode: this.#ownMode };
    this.#context.child.send({ type: 'control_request', request_id: 'mode', request });
  }

  withdraw(id: string): void {
    this.#open.withdraw(id);
  }

  answer({ request_id, request }: ControlRequest, turn: TurnReporter | undefined): Promise<void> {
    return this.#open.answer(request_id, async (withdrawn) => {
      const answer = turn && (await this.#answerOf(request, turn, withdrawn));
      if (withdrawn.aborted) return;
      // Any request left unanswered would hang the turn.
      const response = answer
        ? { subtype: 'success', response: answer }
        : { subtype: 'error', error: 'Not supported.' };
      this.#context.child.send({ type: 'control_response', response: { request_id, ...response } });
    });
  }

  async #answerOf(request: Request, turn: TurnReporter, withdrawn: AbortSignal): Promise<object | undefined> {
    if (request.subtype === 'can_use_tool') return this.#useTool(request, turn, withdrawn);
    if (request.subtype === 'hook_callback')
      return this.#context.access === 'read-only'
        ? refuseChanges(request.input, turn, this.#context.cwd)
        : askWhilePlanning(request.input, turn);
    if (request.subtype !== 'elicitation') {
      turn.blocked([unsupportedNote(request.subtype)]);
      return undefined;
    }
    const { mcp_server_name: server, mode, message, requested_schema: schema } = request;
    return elicit(turn, { server, mode, message, schema }, withdrawn);
  }

  async #useTool(request: Request, turn: TurnReporter, withdrawn: AbortSignal): Promise<ToolAnswer> {
    const { cwd, env, outputFolder } = this.#context;
    const { tool_name: name, input } = request;
    if (name === CLAUDE_QUESTION_TOOL) return askQuestions(input, turn, withdrawn);
    if (name === 'ExitPlanMode') return showPlan(input, turn, withdrawn);
    const asked = claudeRequest(name, input, cwd, request);
    if (this.#mode === 'plan' && asked.kind === 'edit' && !areInOutput(outputFolder, asked.files)) {
      // Claude Code leaves it to whoever is asked to keep it from editing while it plans.
      const isPlan = name !== 'NotebookEdit' && isPlanFile(env.CLAUDE_CONFIG_DIR, PLAN_FILE, String(input.file_path));
      return isPlan ? allow(input) : deny('Only the plan file can be changed until a plan is approved.');
    }
    const decision = await turn.ask(asked, withdrawn, READING_TOOLS.includes(name));
    return decision.allow ? allow(input) : deny(decision.reason);
  }
}

const PLAN_FILE = /^plans\/[\w-]+\.md$/;

const bashCall = z.object({ tool_name: z.literal('Bash'), tool_input: z.object({ command: z.string() }) });

async function askWhilePlanning(input: Request['input'], turn: TurnReporter): Promise<object> {
  if (!turn.isPlanning) return {};
  const command = bashCall.safeParse(input).data?.tool_input.command;
  if (command !== undefined && (await isReadingCommand(command))) return {};
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } };
}

const toolCall = z.object({ tool_name: z.string(), tool_input: z.record(z.string(), z.unknown()) });

/** A read-only turn has the tools that write for the output folder alone. This hook's refusal outranks any setting. */
async function refuseChanges(input: Request['input'], turn: TurnReporter, cwd: string): Promise<object> {
  const { tool_name: name = '', tool_input: fields = {} } = toolCall.safeParse(input).data ?? {};
  const decision = await turn.ask(claudeRequest(name, fields, cwd));
  if (decision.allow) return {};
  const refusal = { permissionDecision: 'deny', permissionDecisionReason: decision.reason };
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...refusal } };
}

const optionalText = z.string().optional().catch(undefined);
const questionsInput = z.object({
  questions: z
    .array(
      z.object({
        question: z.string(),
        header: optionalText,
        multiSelect: z.boolean().catch(false),
        options: z.array(z.object({ label: z.string(), description: optionalText, preview: optionalText })).default([]),
      }),
    )
    .min(1),
});

async function askQuestions(input: Request['input'], turn: TurnReporter, withdrawn: AbortSignal): Promise<ToolAnswer> {
  const questions = questionsInput.safeParse(input).data?.questions.map(
    ({ question, header, multiSelect, options }): AgentQuestion => ({
      text: question,
      ...(header && { header }),
      choices: options.map(({ label, description, preview }) => {
        const words = [description, preview].filter(Boolean).join('\n');
        return { label, ...(words && { description: words }) };
      }),
      ...(multiSelect && { multiple: true }),
    }),
  );
  if (!questions) return deny('These questions cannot be shown. Ask them in your reply.');
  const answer = await turn.inquire({ kind: 'questions', questions }, withdrawn);
  if (answer.kind !== 'answered') return deny(answer.kind === 'declined' ? answer.reason : 'Nobody answered.');
  const answers = questions.map((question, index): [string, string] => [
    question.text,
    valuesOf(question, answer.answers[index] ?? { picked: [] }).join(', '),
  ]);
  // The rest of the input is left out, as the model can put answers and notes of its own there.
  return allow({ questions: input.questions, answers: Object.fromEntries(answers) });
}

/** With no `updatedPermissions` in the answer, Claude Code goes back to the mode that it was in before it planned. */
async function showPlan(input: Request['input'], turn: TurnReporter, withdrawn: AbortSignal): Promise<ToolAnswer> {
  const { plan } = input;
  if (typeof plan !== 'string' || plan.trim() === '')
    return deny('There is no plan to show. Write it to the plan file, then call this tool again.');
  const answer = await turn.inquire({ kind: 'plan', markdown: plan }, withdrawn);
  return answer.kind === 'declined' ? deny(answer.reason) : allow(input);
}

function allow(updatedInput: object): ToolAnswer {
  return { behavior: 'allow', updatedInput };
}

function deny(message: string): ToolAnswer {
  return { behavior: 'deny', message };
}
