import { escapeTerminalJson } from '../base/terminal.ts';
import type { ExportFormat } from '../router/model/settings.ts';
import { outlineOf } from './outline.ts';
import type { Transcript } from './transcript.ts';

export async function renderTranscript(transcript: Transcript, format: ExportFormat): Promise<string> {
  switch (format) {
    case 'json':
      return `${escapeTerminalJson(JSON.stringify(transcript, undefined, 2))}\n`;
    case 'md':
      return (await import('./markdown.ts')).toMarkdown(outlineOf(transcript));
    case 'html':
      return (await import('./html.ts')).toHtml(outlineOf(transcript));
  }
}
