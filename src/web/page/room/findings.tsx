import type { JSX } from 'preact';
import type { FindingsView } from '../../../router/findings/view.ts';
import { claimsOf, gapWords, locationWords, statusWords, tallyWords } from '../../../router/findings/words.ts';
import { joinWithDots } from '../../../router/text/format.ts';
import { Plain } from '../components/text.tsx';

export function Findings({ findings }: { findings: FindingsView }): JSX.Element {
  return (
    <details class="flow findings">
      <summary>{tallyWords(findings)}</summary>
      {/* It can scroll, so the keyboard must reach it. */}
      <div tabIndex={0} role="group" aria-label="Findings">
        {gapWords(findings).map((gap) => (
          <p key={gap}>{gap}</p>
        ))}
        <ol>
          {findings.items.map((item) => (
            <li key={item.number} value={item.number}>
              <strong>{item.severity}</strong> ·{' '}
              {joinWithDots(locationWords(item), statusWords(item), item.posted && 'posted')}
              {claimsOf(item).map(({ claim, agents }) => (
                <div key={claim}>
                  <Plain text={`${agents.join(', ')}: ${claim}`} />
                </div>
              ))}
            </li>
          ))}
        </ol>
      </div>
    </details>
  );
}
