import { ChevronLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import { listHref } from "../lib/list-place.ts";

interface Props {
  title: string;
  /** The list that this page belongs to. */
  parent?: "Sessions" | "Flows" | "Servers" | "Jobs";
  about?: ReactNode;
  actions?: ReactNode;
  /** It fills the window, and its parts scroll by themselves. */
  fills?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, about, actions, fills, children }: Props) {
  // A session's title is a customer's words, which must stay out of the browser's history.
  useEffect(() => {
    document.title = `${parent ?? title} · stretto`;
  }, [parent, title]);
  return (
    <div className={fills ? "page fills" : "page"}>
      <div className="page-head">
        <div className="page-title">
          {parent && (
            <Link href={listHref(parent.toLowerCase())} className="back">
              <ChevronLeft />
              {parent}
            </Link>
          )}
          <h1 dir="auto">{title}</h1>
          {about && <div className="about">{about}</div>}
        </div>
        {actions && <div className="actions">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
