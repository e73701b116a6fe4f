//! Supports clusters with Entra ID, whose kubeconfigs hold no keys and run kubelogin instead.

use serde_json::{Value, json};
use skerry_core::spec::yaml;

/// What the user has to do to get the programs that such a kubeconfig runs.
pub const REMEDY: &str = "Install the Azure CLI, then run `az aks install-cli` and `az login`.";

/// Says which of the programs that such a kubeconfig runs is missing here, if one is.
pub fn missing_program() -> Option<String> {
    let program = ["kubelogin", "az"].into_iter().find(|program| which::which(program).is_err())?;
    Some(format!("The cluster signs in with Entra ID, which needs {program}, and that is not on the PATH."))
}

/// Returns the kubeconfig, changed to take the Azure CLI's login as that of `az aks get-credentials` does. AKS issues
/// one that prompts for a device code, which nobody would see in an editor or the keeper.
pub fn without_prompt(kubeconfig: String) -> String {
    let Ok(mut config) = yaml::data(&kubeconfig) else { return kubeconfig };
    let mut is_changed = false;
    for user in config.get_mut("users").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(exec) = user.pointer_mut("/user/exec")
            && let Some(server) = prompting_server(exec)
        {
            exec["args"] = json!(["get-token", "--login", "azurecli", "--server-id", server]);
            is_changed = true;
        }
    }
    if is_changed { yaml::write(&config) } else { kubeconfig }
}

/// Returns the id of the server, if the entry runs kubelogin with a device code, which is also its default.
fn prompting_server(exec: &Value) -> Option<String> {
    exec["command"].as_str().filter(|command| command.contains("kubelogin"))?;
    let arguments = exec["args"].as_array()?.iter().filter_map(Value::as_str);
    let words: Vec<_> = arguments.flat_map(|argument| argument.splitn(2, '=')).collect();
    let value_of = |flag: &str| words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1]);
    let prompts = value_of("--login").or(value_of("-l")).is_none_or(|login| login == "devicecode");
    value_of("--server-id").filter(|_| prompts).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kubeconfig(arguments: &str) -> String {
        format!(
            "users: [{{name: me, user: {{exec: {{command: kubelogin, args: [get-token, {arguments}]}}}}}}]"
        )
    }

    #[test]
    fn every_spelling_of_a_device_code_is_converted() {
        for arguments in [
            "--server-id, app, --tenant-id, t, --login, devicecode",
            "-l, devicecode, --server-id=app",
            "--server-id, app",
        ] {
            let converted = yaml::data(&without_prompt(kubeconfig(arguments))).unwrap();
            assert_eq!(
                converted["users"][0]["user"]["exec"]["args"],
                json!(["get-token", "--login", "azurecli", "--server-id", "app"])
            );
        }
    }

    #[test]
    fn any_other_kubeconfig_stays_as_it_was_issued() {
        let others = ["users: [{name: me, user: {token: t}}]", "users: [3]", "[a]", "{"].map(String::from);
        for text in others.into_iter().chain([kubeconfig("--login=msi, --server-id, app")]) {
            assert_eq!(without_prompt(text.clone()), text);
        }
    }
}
