/** The screens of the sidebar, in its order. */
export const PLACES = [
  { screen: "clusters", title: "Clusters" },
  { screen: "ready-pools", title: "Ready pools" },
  { screen: "templates", title: "Templates" },
  { screen: "connections", title: "Connections" },
  { screen: "history", title: "History" },
  { screen: "doctor", title: "Doctor" },
  { screen: "settings", title: "Settings" },
] as const;
