//! Plug-ins.

use pillarbox_control::api::*;
use pillarbox_core::Plugin;

use super::Routes;
use crate::context::Context;
use crate::failure::{Reply, failure};

pub fn routes(routes: Routes) -> Routes {
    routes.on(list_plugins).on(put_plugin).on(|cx, DeletePlugin { name }| {
        cx.edit(format_args!("deleted plug-in '{name}'"), |draft| draft.delete_plugin(&name))
    })
}

fn list_plugins(cx: &Context, _: ListPlugins) -> Reply<Vec<PluginInfo>> {
    let topology = cx.shard().topology();
    let describe = |plugin: &Plugin| {
        let (failures, last_failure) = plugin.failures();
        PluginInfo {
            name: plugin.name().to_string(),
            size: plugin.source().len() as u64,
            sha256: plugin.sha256().into(),
            exchanges: topology.exchanges_routing_as(plugin.name()).count() as u64,
            calls: plugin.calls(),
            failures,
            last_failure,
        }
    };
    let mut plugins: Vec<_> = topology.plugins().map(|plugin| describe(plugin)).collect();
    plugins.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(plugins)
}

fn put_plugin(cx: &Context, PutPlugin { name, module }: PutPlugin) -> Reply<()> {
    // Compiled first, as no client can declare anything during the edit.
    let plugin = Plugin::from_base64(&name, &module).map_err(failure)?;
    let what = format!("added plug-in '{name}', whose SHA-256 is {}", plugin.sha256());
    cx.edit(what, |draft| draft.put_plugin(plugin.into()))
}
