// JupyterLab prefers a widget to its still picture, even where no kernel has the widget, and then
// shows "model not found". So the saved file gets the picture, and a widget that is still alive
// when the file is opened takes its place again. `with_still` in picture.py marks the outputs.

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const WIDGET_STATE = "application/vnd.jupyter.widget-state+json";

function saveAsStill({ model }) {
  const notebook = model.widget_manager?.context?.model;
  if (!notebook?.cells) return;

  for (const { outputs } of notebook.cells) {
    for (let index = 0; index < outputs?.length; index++) {
      const { data, metadata } = outputs.get(index);
      const view = metadata.game2048?.widget;
      if (view?.model_id === model.get("_id") && !data[WIDGET_VIEW]) {
        outputs.get(index).setData({ data: { ...data, [WIDGET_VIEW]: view }, metadata });
      }
    }
  }

  notebook.toJSON = () => {
    const saved = Object.getPrototypeOf(notebook).toJSON.call(notebook);
    // A user may choose to save the widgets themselves.
    const kept = saved.metadata.widgets?.[WIDGET_STATE]?.state ?? {};
    for (const { data, metadata } of saved.cells.flatMap((cell) => cell.outputs ?? [])) {
      const view = metadata?.game2048?.widget;
      if (view && !kept[view.model_id]) delete data[WIDGET_VIEW];
    }
    return saved;
  };
}
