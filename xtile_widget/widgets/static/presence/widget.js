function r({model:e}){e.send({shown:!0})}var n={render:r};export{n as default};
