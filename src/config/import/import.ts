import { messageOf, SetupError } from '../../base/errors.ts';
import { parseConfig } from '../parse.ts';
import { MAX_CONFIG_BYTES, readConfigText } from '../read-text.ts';
import { YamlFile } from '../yaml-file.ts';
import { fromAgentChatter } from './agent-chatter.ts';
import { fromAgentPipe } from './agentpipe.ts';
import { ConfigBuilder, looseSection } from './config-builder.ts';

/** A Roomful config for an AgentPipe file or an Agent Chatter team, and a note on each thing that changed. */
export function importTeam(file: string, userHome: string): { yaml: string; notes: string[] } {
  const text = readConfigText(file);
  if (text === undefined) throw new SetupError(`There is no file at ${file}.`);
  if (/^\s*[{/]/.test(text) && file.toLowerCase().endsWith('.json')) checkJson(file, text);
  const yamlFile = new YamlFile(text, file, userHome);
  const { team, agents } = yamlFile.read(looseSection({}));
  if (team === undefined && !Array.isArray(agents)) {
    throw new SetupError(
      `${file} is neither an AgentPipe file, which has a list under "agents", nor an Agent Chatter one, which has "team".`,
    );
  }
  const builder = new ConfigBuilder();
  (team === undefined ? fromAgentPipe : fromAgentChatter)(yamlFile, builder);
  const { yaml, notes } = builder.finish();
  if (builder.agentCount === 0)
    throw new SetupError([`${file} has no agent that Roomful can seat.`, ...notes].join('\n'));
  try {
    if (Buffer.byteLength(yaml) > MAX_CONFIG_BYTES)
      throw new Error('It is too large. Move long prompts into prompt files.');
    parseConfig(yaml, 'line', userHome);
  } catch (error) {
    notes.push(`The config needs an edit before it loads. ${messageOf(error).replace(/^line:/gm, 'Line ')}`);
  }
  return { yaml, notes };
}

/** Throws for invalid JSON. YAML reads JSON and knows its lines, but would take a `//` comment for part of the next key. */
function checkJson(file: string, text: string): void {
  try {
    JSON.parse(text);
  } catch (error) {
    // Node gives no position for a stray word or a comment.
    const position =
      /at position (\d+)/.exec(messageOf(error))?.[1] ?? /^[ \t]*\/[/*]|: *(?:NaN|-?Infinity)/m.exec(text)?.index;
    const line = position === undefined ? '' : `:${text.slice(0, Number(position)).split('\n').length}`;
    throw new SetupError(
      `${file}${line}: This is not valid JSON. Look for a comment, a curly quote, text without quotes, or a comma too many or too few.`,
    );
  }
}
