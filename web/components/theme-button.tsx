import { Monitor, Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";

const THEMES = {
  system: { Icon: Monitor, next: "light" },
  light: { Icon: Sun, next: "dark" },
  dark: { Icon: Moon, next: "system" },
} as const;
const STORAGE_KEY = "stretto-theme";

export function ThemeButton() {
  const [theme, setTheme] = useState<keyof typeof THEMES>(() => {
    const stored = localStorage.getItem(STORAGE_KEY);
    return stored === "light" || stored === "dark" ? stored : "system";
  });
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(STORAGE_KEY, theme);
  }, [theme]);
  const { Icon, next } = THEMES[theme];
  const label = `Theme: ${theme}. Change to ${next}`;
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon />
    </button>
  );
}
