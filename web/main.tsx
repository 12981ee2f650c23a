import "./styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { ignoreDoubleClicks } from "./lib/double-clicks.ts";
import { noteListPlaces } from "./lib/list-place.ts";
import { queryClient } from "./lib/queries.ts";

ignoreDoubleClicks();
noteListPlaces();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
}
