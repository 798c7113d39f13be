import type { AgentConfig } from '../../agents/agent.ts';
import { catalogRow } from '../../agents/catalog/catalog.ts';
import { OUTPUT_VARIABLE, type OutputFolder } from '../../agents/permissions/output-files.ts';
import { ACCESS_LEVELS, type Access, type Protection } from '../../router/model/agent.ts';

export interface OutputSeat {
  agent: AgentConfig;
  access: Access;
  protection: Protection;
  untrusted?: boolean;
  outputFolder?: OutputFolder;
}

/** Such a turn's commands read nothing of the workspace, where a stranger's link could lead them to the CLI's login. */
export function isUntrustedReview({ access, untrusted }: OutputSeat): boolean {
  return access === 'read-only' && untrusted === true;
}

/** Tells a CLI of the room's output folder. The host words this, as only it knows the path and what it can enforce. */
export function outputNote(seat: OutputSeat, hidesFiles = false): string | undefined {
  const { agent, access, outputFolder } = seat;
  const { writesOutputFrom: lowest } = catalogRow(agent.type);
  if (!outputFolder || !lowest || agent.step) return undefined;
  const { path, locked } = outputFolder;
  const where = `The room's output folder is ${JSON.stringify(path)}, which commands have as $${OUTPUT_VARIABLE}.`;
  if (ACCESS_LEVELS.indexOf(access) < ACCESS_LEVELS.indexOf(lowest))
    return `${where} You cannot write there unasked at this access, so give a short result in your reply.`;
  if (locked.includes(path))
    return `${where} It cannot be written, because it holds too many files or hard links. Say so if a file is wanted.`;
  return [
    where,
    'Put there any result that is not a change to the project, such as a CSV, a chart or a report, and post it with [FILE: its full path].',
    'Nothing there is checked or committed.',
    ...(access === 'auto' || access === 'full' ? [] : [howToWrite(seat, hidesFiles || isUntrustedReview(seat))]),
  ].join(' ');
}

function howToWrite({ agent, access, protection }: OutputSeat, hidesFiles: boolean): string {
  const opening = 'Whatever your access says, you may write there unasked';
  const { driver, command } = catalogRow(agent.type);
  // Codex runs any command unasked where a sandbox keeps it from the workspace.
  const runsAnything = driver === 'codex' && (access === 'read-only' || protection !== 'sandbox');
  if (runsAnything || driver === 'exec' || !command) return `${opening}.`;
  const tools = `${opening}, with your file tools and a full path`;
  if (driver === 'acp' && agent.type !== 'gemini') return `${tools}.`;
  const commands =
    protection === 'sandbox' && !hidesFiles
      ? `a plain command that only reads, such as git log, grep, awk, jq or cat <<'EOF'`
      : `echo or cat <<'EOF'`;
  const others =
    access === 'read-only' ? ' Any other command is refused, as is one that reads outside the workspace.' : '';
  return `${tools}, or by redirecting ${commands} into it.${others}`;
}
