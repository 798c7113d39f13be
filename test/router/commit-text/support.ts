import { parseAction } from '../../../src/router/questions/button-handlers.ts';
import { dana, seat } from '../test-room.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

export const tagged = (message: string, title?: string, summary = '') =>
  `<commit-message>\n${message}\n</commit-message>` +
  (title
    ? `<pull-request-title>${title}</pull-request-title><pull-request-summary>${summary}</pull-request-summary>`
    : '');

export const FORGE = { forge: true, remote: 'origin', base: 'main' };

/** A room in which the test itself answers the turn that writes a commit's text. */
export class DescribingRoom extends TestWorkspaceRoom {
  describes = false;

  constructor(options = {}) {
    const seats = ['claude', 'codex'].map((name) => seat(name, { access: 'edit' }));
    super({ seats, mode: 'directed', sandboxed: true, ...options });
  }

  /** An agent changes a file for this person, and is then asked for the text. */
  ask(text = 'claude: fix it', author = dana) {
    return this.say(text, { author }).change('Fixed. [DONE]');
  }

  writes(...parts: Parameters<typeof tagged>) {
    return this.describe(tagged(...parts)).work();
  }

  /** Sends the form of a button. */
  edit(label: string, reason: string, view = this.offer, by = dana) {
    const { action } = view.buttons.find((each) => each.label === label);
    return this.input({ type: 'click', action: { ...parseAction(action), reason }, by }).work();
  }

  get offer() {
    return this.state.questions.find(({ view }) => view.buttons.some(({ label }) => label.startsWith('Edit')))?.view;
  }

  get subject() {
    return this.offer?.code.split('\n')[0];
  }

  get describingTurns() {
    return this.events.filter(({ type, turn }) => type === 'turn-began' && turn.call.describes).length;
  }

  get committedMessage() {
    return this.events.findLast(({ task }) => task?.op === 'commit').task.message;
  }
}
