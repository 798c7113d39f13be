import { join } from 'node:path';
import { z } from 'zod';
import { readRegularFile } from '../../../base/read-file.ts';
import type { PermissionRequest } from '../../../router/model/agent.ts';
import { isPlanFile } from '../../permissions/plan-files.ts';
import { mcpRequest } from '../../permissions/requests.ts';
import type { AcpToolCall } from './tool-requests.ts';

// What Gemini's requests leave out. The id of each of its tool calls begins with the tool's name.

type Env = Record<string, string>;

const mcpMeta = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

/** Below Gemini's home folder. The parts that vary are the project and the session. */
const PLAN_FILE = /^\.gemini\/tmp\/[^/]+\/[^/]+\/plans\/.+\.md$/;

/** The server and the tool, if the `_meta` of a call says that it is one to an MCP server. */
export function geminiMcpTool(meta: unknown): { server_name: string; tool_name: string } | undefined {
  return mcpMeta.safeParse(meta).data?.['gemini-cli'].mcp;
}

/** `input` is from the session's file. The request itself has only a summary, which can leave fields out. */
export function geminiMcpRequest(
  { server_name: server, tool_name: tool }: { server_name: string; tool_name: string },
  { toolCallId, title, content }: AcpToolCall,
  input: unknown,
): PermissionRequest {
  if (input !== undefined) return mcpRequest(server, tool, input);
  const summary = [title, ...(content ?? []).map((part) => part.content?.text)].filter(Boolean);
  // With the id, a grant for the room cannot cover another call that has the same summary.
  const request = mcpRequest(server, tool, { summary, call: toolCallId });
  return {
    ...request,
    detail: `# The input is not known. Gemini's summary may leave parts of it out.\n${request.detail}`,
  };
}

/** Whether a call only writes a plan, in Gemini's own folder. */
export function writesGeminiPlan({ toolCallId, locations }: AcpToolCall, env: Env): boolean {
  const paths = (locations ?? []).map(({ path }) => path);
  const isWrite = /^(?:write_file|replace)__/.test(toolCallId) && paths.length > 0;
  return isWrite && paths.every((path) => isPlanFile(env.GEMINI_CLI_HOME, PLAN_FILE, path));
}

export function isGeminiPlan({ toolCallId }: AcpToolCall): boolean {
  return toolCallId.startsWith('exit_plan_mode__');
}

/** Reads the plan that a call names in its title. The user's settings can put plans in the workspace. */
export function readGeminiPlan({ title }: AcpToolCall, env: Env, cwd: string): string | undefined {
  const path = /^Requesting plan approval for: (\/.+\.md)$/.exec(title ?? '')?.[1];
  if (!path) return undefined;
  const home = env.GEMINI_CLI_HOME ?? '';
  try {
    return readRegularFile(path, { within: isPlanFile(home, PLAN_FILE, path) ? join(home, '.gemini') : cwd });
  } catch {
    // It is too large, or has just been removed.
    return undefined;
  }
}
