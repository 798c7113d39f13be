/** An error answer. One with a `why` is the bot's fault, and is recorded as a violation. */
export class Refusal extends Error {
  status: number;
  code: number;
  why?: string;

  constructor(status: number, code: number, message: string, why?: string) {
    super(message);
    Object.assign(this, { status, code, why });
  }
}

export const malformed = (why?: string) => new Refusal(400, 50035, 'Invalid Form Body', why);

const TOKENS = new RegExp(
  [
    /```(?:[\w+#.-]+\n)?\n*(?<block>[^\n][^]*?)\n*```/,
    /\\(?<escaped>[^\dA-Za-z\s])/,
    /(?<run>``?)(?<inline>[^]*?[^`])\k<run>(?!`)/,
    /(?<address>https?:\/\/[^\s<]+)/,
    /<@!?(?<user>\d+)>/,
    /\*\*(?<bold>(?:\\[^]|[^\\])+?)\*\*(?!\*)/,
    /\|\|(?<spoiler>[^]+?)\|\|/,
    /(?<=^|\n)(?:-# |#{1,3} |> )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** What a reader sees, by the rules of Discord's Markdown as far as they can hide or change text. */
export function readContent(content: string, nameOf: (id: string) => string | undefined) {
  const code: string[] = [];
  const read = (source: string) =>
    source.replace(TOKENS, (...match) => {
      const { block, escaped, run, inline, address, user, bold, spoiler } = match.at(-1);
      if (block !== undefined) code.push(block);
      if (user) return `@${nameOf(user) ?? 'unknown-user'}`;
      if (bold) return read(bold);
      if (spoiler) return '█';
      return block ?? escaped ?? address ?? (run ? `\`${inline}\`` : '');
    });
  return { text: read(content), code };
}

/** Whom a message notifies. Pessimistic: neither code nor a backslash stops a mention. */
export function pingsOf({ content = '', allowed_mentions: allowed }) {
  const { parse = [], users = [], roles = [] } = allowed ?? { parse: ['everyone', 'users', 'roles'] };
  const all = [...content.matchAll(/<@(&?)!?(\d+)>|@(?:everyone|here)/g)].flatMap(([whole, role, id]) => {
    if (!id) return parse.includes('everyone') ? [whole] : [];
    return parse.includes(role ? 'roles' : 'users') || (role ? roles : users).includes(id) ? [id] : [];
  });
  return [...new Set<string>(all)];
}

export function checkMessage({ content = '', components = [], allowed_mentions: allowed, nonce = '' }, files = []) {
  const buttons = components.flatMap((row) => row.components);
  if (content.trim() === '' && buttons.length === 0 && files.length === 0)
    throw new Refusal(400, 50006, 'Cannot send an empty message', 'it is empty');
  if (content.length > 2000) throw malformed(`it has ${content.length} characters`);
  if (!allowed) throw malformed('it does not say whom it may notify');
  if (allowed.users?.some((id) => !/^\d+$/.test(id))) throw malformed('an id is not a snowflake');
  if (nonce.length > 25) throw malformed('the nonce is too long');
  if (components.length > 5 || components.some((row) => row.components.length > 5 || row.components.length === 0))
    throw malformed('buttons come in up to five rows of one to five');
  if (new Set(buttons.map((button) => button.custom_id)).size < buttons.length) throw malformed('a custom_id repeats');
  if (buttons.some(({ label, custom_id: id }) => !label || label.length > 80 || !id || id.length > 100))
    throw malformed("a button's label or id has the wrong length");
}

export function checkCommands(commands) {
  const inMenu = commands.filter(({ type }) => type === 3);
  if (inMenu.some(({ name, description, options }) => !name || name.length > 32 || description || options))
    throw malformed("a command in a message's menu has a name of up to 32 characters, and no description or options");
  checkSlashCommands(commands.filter((command) => !inMenu.includes(command)));
}

function checkSlashCommands(commands) {
  for (const { name, description, options = [], choices = [], autocomplete } of commands) {
    if (!/^[a-z\d_-]{1,32}$/.test(name)) throw malformed(`"${name}" is no name`);
    if (!description || description.length > 100) throw malformed(`the description of ${name} has the wrong length`);
    if (options.length > 25 || choices.length > 25) throw malformed(`${name} has too many options or choices`);
    if (autocomplete && choices.length > 0) throw malformed(`${name} has both choices and autocomplete`);
    if (options.some((option, index) => option.required && index > 0 && !options[index - 1].required))
      throw malformed(`a required option of ${name} follows an optional one`);
    if (new Set(options.map((option) => option.name)).size < options.length) throw malformed('an option repeats');
    checkSlashCommands(options);
  }
}

/** Fills in a registered command from a line, as a person would in Discord's form. */
export function fillIn(commands, line: string) {
  const [, name, tail] = /^\/(\S+) ?([^]*)$/.exec(line);
  const command = commands.find((each) => each.name === name);
  if (!command) throw new Error(`The app has no command /${name}`);
  if (!command.options) return { name, type: 1 };
  let [, word, rest] = /^(\S*) ?([^]*)$/.exec(tail);
  const subcommand = command.options.find((each) => each.name === word);
  if (!subcommand) throw new Error(`Discord would not send /${name} ${word}`);
  const fields = subcommand.options ?? [];
  const options = [];
  const fill = (field, text: string) => {
    if (field.choices && !field.choices.some(({ value }) => value === text))
      throw new Error(`Discord would not take ${text} for ${field.name}`);
    options.push({ name: field.name, type: field.type, value: field.type === 3 ? text : JSON.parse(text) });
  };
  for (const field of fields.filter(({ required }) => required)) {
    const [whole, value] = /^(\S*) ?/.exec(rest);
    if (!value) throw new Error(`Discord would ask for ${field.name}`);
    fill(field, value);
    rest = rest.slice(whole.length);
  }
  for (;;) {
    const [whole, key, quoted, bare] = /^(\w+)=(?:"([^"]*)"|(\S*)) ?/.exec(rest) ?? [];
    const field = fields.find((each) => each.name === key);
    if (!field) break;
    fill(field, quoted ?? bare);
    rest = rest.slice(whole.length);
  }
  if (rest !== '') {
    const field = fields.find((each) => !options.some((given) => given.name === each.name));
    if (!field) throw new Error(`/${name} ${word} has no place for "${rest}"`);
    fill(field, rest);
  }
  return { name, type: 1, options: [{ name: word, type: 1, options }] };
}
