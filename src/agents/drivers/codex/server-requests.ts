import { type AgentQuestion, valuesOf } from '../../../router/model/inquiry.ts';
import { mcpRequest } from '../../permissions/requests.ts';
import type { TurnReporter } from '../driver.ts';
import { elicit, WANTS_A_SECRET } from '../elicitation.ts';
import { OpenRequests, unsupportedNote } from '../open-requests.ts';
import {
  type CodexChange,
  type CodexNotification,
  type CodexQuestion,
  codexElicitation,
  codexMcpApproval,
  codexPermissions,
  codexUserInput,
} from './messages.ts';
import { codexRequest, permissionsRequest } from './tool-requests.ts';

/** Answers the requests that Codex sends in one turn. */
export class CodexRequests {
  readonly #turn: TurnReporter;
  readonly #cwd: string;
  readonly #open = new OpenRequests();
  /** A request to change files names only the item that announced them. */
  readonly #changes = new Map<string, CodexChange[]>();
  /** The server of each MCP call that is under way, and of each form that is open. */
  readonly #calls = new Map<string, string>();
  readonly #forms = new Map<unknown, string>();

  constructor(turn: TurnReporter, cwd: string) {
    this.#turn = turn;
    this.#cwd = cwd;
  }

  onNotification(event: CodexNotification): void {
    if (event.method === 'serverRequest/resolved') return this.#open.withdraw(event.requestId);
    if (!('item' in event)) return;
    const { item } = event;
    if (item.type === 'fileChange') this.#changes.set(item.id, item.changes);
    if (item.type !== 'mcpToolCall') return;
    if (event.method === 'item/started') return void this.#calls.set(item.id, item.server);
    this.#calls.delete(item.id);
    if ([...this.#calls.values()].includes(item.server)) return;
    // Codex does not tell when a server gives up on its form, only that the call has ended.
    for (const [id, server] of this.#forms) if (server === item.server) this.#open.withdraw(id);
  }

  /** Resolves to nothing for a method that is not known. */
  answer(id: unknown, method: string, params: unknown): Promise<object | undefined> {
    return this.#open.answer(id, async (withdrawn) => {
      switch (method) {
        case 'item/commandExecution/requestApproval':
        case 'item/fileChange/requestApproval': {
          const { allow } = await this.#turn.ask(codexRequest(method, params, this.#changes, this.#cwd), withdrawn);
          return { decision: allow ? 'accept' : 'decline' };
        }
        case 'item/permissions/requestApproval': {
          const asked = codexPermissions.parse(params);
          const { allow } = await this.#turn.ask(permissionsRequest(asked, this.#cwd), withdrawn);
          return { permissions: allow ? asked.permissions : {}, scope: 'turn' };
        }
        case 'mcpServer/elicitation/request':
          return { content: null, _meta: null, ...(await this.#elicit(id, params, withdrawn)) };
        case 'item/tool/requestUserInput':
          return { answers: await this.#askQuestions(codexUserInput.parse(params).questions, withdrawn) };
        default:
          this.#turn.blocked([unsupportedNote(method)]);
          return undefined;
      }
    });
  }

  /** Codex also asks for the approval of an MCP call this way. */
  async #elicit(id: unknown, params: unknown, withdrawn: AbortSignal): Promise<object> {
    const { serverName: server, mode, message, requestedSchema: schema } = codexElicitation.parse(params);
    const call = codexMcpApproval.safeParse(params).data?._meta;
    if (call) {
      const { allow } = await this.#turn.ask(
        mcpRequest(server, call.tool_name ?? message, call.tool_params),
        withdrawn,
      );
      return allow ? { action: 'accept', content: {} } : { action: 'decline' };
    }
    this.#forms.set(id, server);
    return elicit(this.#turn, { server, mode, message, schema }, withdrawn).finally(() => this.#forms.delete(id));
  }

  /** The protocol has no refusal, so the reason for one stands in place of the answer. */
  async #askQuestions(all: CodexQuestion[], withdrawn: AbortSignal): Promise<object> {
    const answers = new Map(
      all.map(({ id }) => [id, { answers: ['Not asked, because chat is no place for a secret.'] }]),
    );
    const shown = all.filter(({ isSecret }) => !isSecret);
    if (shown.length < all.length) this.#turn.blocked([`The agent ${WANTS_A_SECRET}`]);
    if (shown.length === 0) return Object.fromEntries(answers);
    const answer = await this.#turn.inquire({ kind: 'questions', questions: shown.map(toQuestion) }, withdrawn);
    for (const [index, asked] of shown.entries()) {
      const given = answer.kind === 'answered' ? answer.answers[index] : undefined;
      const refusal = answer.kind === 'declined' ? [answer.reason] : [];
      answers.set(asked.id, { answers: given ? valuesOf(toQuestion(asked), given) : refusal });
    }
    return Object.fromEntries(answers);
  }
}

function toQuestion({ question, header, options, isOther }: CodexQuestion): AgentQuestion {
  const choices = (options ?? []).map(({ label, description }) => ({ label, ...(description && { description }) }));
  return {
    text: question,
    ...(header && { header }),
    choices,
    ...(choices.length > 0 && !isOther && { choicesOnly: true }),
  };
}
