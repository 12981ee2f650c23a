import { LayoutDashboard, ListTree, Server, SquareTerminal, Trash2, Workflow } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import { scrollAfter } from "../lib/list-place.ts";
import { useAbout } from "../lib/queries.ts";
import logo from "../logo.svg";
import { Badge } from "./badge.tsx";
import { Notice } from "./notice.tsx";
import { ThemeButton } from "./theme-button.tsx";
import { Toaster } from "./toaster.tsx";

const LINKS = [
  { to: "", label: "Overview", Icon: LayoutDashboard },
  { to: "sessions", label: "Sessions", Icon: ListTree },
  { to: "flows", label: "Flows", Icon: Workflow },
  { to: "servers", label: "Servers", Icon: Server },
  { to: "jobs", label: "Jobs", Icon: SquareTerminal },
  { to: "trash", label: "Trash", Icon: Trash2 },
];

export function Shell({ section, children }: { section: string; children: ReactNode }) {
  const { data: about, error } = useAbout();
  const main = useMainFocus();
  return (
    <div className="shell">
      <header className="sidebar">
        <a className="skip" href="#main">
          Skip to the page
        </a>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={22} height={22} />
          stretto
        </Link>
        <nav aria-label="Pages">
          {LINKS.map(({ to, label, Icon }) => (
            <Link key={to} href={`/${to}`} aria-current={to === section ? "page" : undefined}>
              <Icon />
              {label}
            </Link>
          ))}
        </nav>
        <div className="sidebar-foot">
          {about?.demo && <Badge tone="accent">Demo</Badge>}
          {about?.readOnly && <Badge>Read-only</Badge>}
          <span className="version" title={about && `Showing ${about.home}`}>
            {about && `v${about.version}`}
          </span>
          <ThemeButton />
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {error && about && <Notice tone="bad" text={error.message} />}
        {children}
      </main>
      <Toaster />
    </div>
  );
}

/** After a move to another page, reading and tabbing go on from its top, or from where its list was left. */
function useMainFocus() {
  const main = useRef<HTMLElement>(null);
  const [path] = useLocation();
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    scrollTo(0, scrollAfter(shown.current));
    shown.current = path;
    main.current?.focus({ preventScroll: true });
  }, [path]);
  return main;
}
