# shellcheck shell=bash
# Turns what an engine holds for a home into JSON, and back. Names, labels and sizes are kept; data is not.

# describe_resources HOME_ID
describe_resources() {
  local own=(--quiet --filter "label=skerry.dev/home=$1")
  {
    docker network ls "${own[@]}" | xargs docker network inspect | jq '{networks: map({Name, Labels, Subnet: .IPAM.Config[0].Subnet})}'
    docker volume ls "${own[@]}" | xargs docker volume inspect | jq '{volumes: map({Name, Labels})}'
    docker ps --all "${own[@]}" | xargs docker inspect |
      jq '{containers: map({Name: .Name[1:], Labels: .Config.Labels} + (.HostConfig | {NetworkMode, NanoCpus, Memory}))}'
  } | jq --slurp add
}

# make_resources IMAGE: the nodes end at once, as if stopped. The container for ports idles, or its labels would not count.
make_resources() {
  jq -r --arg image "$1" '
    def labels: .Labels | to_entries[] | "--label=\(.key)=\(.value)";
    (.networks[] | ["network", "create", labels, "--subnet", .Subnet, .Name]),
    (.volumes[] | ["volume", "create", labels, .Name]),
    (.containers[] | ["run", labels, "--name", .Name, "--network", .NetworkMode, "--cpus", .NanoCpus / 1e9,
      "--memory", .Memory] + if .Labels["skerry.dev/node"] then ["--entrypoint=true", $image]
      else ["--detach", "--entrypoint=sleep", $image, "infinity"] end)
    | "docker \(@sh)"' | bash -e >&2
}
