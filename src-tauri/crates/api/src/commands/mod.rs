//! The commands that the page can call.
//!
//! To add one, write an async function with `#[specta]` that takes the `App` first and returns a `Result`, add it
//! to [`all`], and generate the bindings again (see `bindings.rs`). Its doc comment appears in those bindings.
//! A call names a command by its function's name.

pub(crate) mod access;
mod addons;
mod clusters;
mod connections;
pub(crate) mod desktop;
mod drift;
mod editor;
mod history;
mod images;
mod ready_pools;
mod templates;

use crate::dispatch::Command;

/// Makes a [`Command`] of each function.
macro_rules! commands {
    ($($module:ident::$function:ident),* $(,)?) => {
        vec![$(Command::new(
            specta::function::fn_datatype!($module::$function),
            $module::$function,
        )),*]
    };
}

/// Returns every command. Both the dispatcher and the TypeScript bindings are made from this list.
pub(crate) fn all() -> Vec<Command> {
    commands![
        access::access,
        access::tools,
        access::shell_line,
        access::merge,
        access::switch_context,
        access::export_to,
        access::guide,
        access::withdraw,
        access::copy_kubeconfig,
        access::save_kubeconfig,
        access::reveal_kubeconfig,
        access::validity,
        access::renew,
        access::set_self_renewal,
        addons::addons,
        addons::reveal_secret,
        addons::catalogue,
        addons::from_catalogue,
        addons::plan_gitops_export,
        addons::export_to_gitops,
        clusters::overview,
        clusters::capabilities,
        clusters::review_create,
        clusters::create_cluster,
        clusters::plan_delete,
        clusters::delete_cluster,
        clusters::set_running,
        clusters::extend,
        clusters::usage,
        clusters::cancel,
        connections::connections,
        connections::diagnose,
        connections::providers,
        connections::add_connection,
        connections::test_connection,
        connections::remove_connection,
        connections::unmanaged_clusters,
        connections::adopt,
        connections::disown,
        connections::save_terraform,
        desktop::change_setting,
        desktop::copy_text,
        desktop::choose_path,
        desktop::open_link,
        desktop::take_intents,
        desktop::close_window,
        desktop::quit,
        desktop::quit_when_idle,
        desktop::stay,
        drift::review_remedy,
        drift::apply_remedy,
        drift::follow,
        drift::unfollow,
        drift::set_auto_apply,
        editor::draft_of_cluster,
        editor::spec_text,
        editor::read_spec,
        editor::review_edit,
        editor::apply_edit,
        editor::open_spec,
        editor::save_spec,
        history::history,
        history::logs,
        history::draft_of_operation,
        history::dismiss,
        history::save_logs,
        images::local_images,
        images::load_images,
        images::load_archive,
        images::registries,
        images::delete_registry,
        ready_pools::draft_of_ready_pool,
        ready_pools::save_ready_pool,
        ready_pools::delete_ready_pool,
        ready_pools::memory_held,
        ready_pools::claim,
        templates::quick_draft,
        templates::template_pools,
        templates::check_template,
        templates::save_template,
        templates::delete_template,
    ]
}
