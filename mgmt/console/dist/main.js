/* Built from mgmt/console/src by `npm run build`. It includes Preact:

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var D,Gt,yo,ve,Ct,tt,Wt,Ye,Jt,Tt,wt,Kt,Ae=Symbol.for("pv"),nt={},ot=[],vo=/^m(i|n|o|s|text|space)$/,Yt=Array.isArray,Zt=ot.slice,Te=Object.assign;function $e(e){
e&&e.parentNode&&e.remove()}function Ze(e,t,o,s,r){var i={type:e,props:t,key:o,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Ae,__v:r||++Gt,__i:-1,__u:0};return!r&&D.vnode&&D.
vnode(i),i}function _(e){return e.children}function Xe(e,t){this.props=e,this.context=t,this.__g=0}function Se(e,t){if(t!=null){for(var o;t<e.__k.length;t++)if((o=e.__k[t])&&
o.__e)return o.__e;if(typeof e.type!="function"||e.props.__P)return null}return e.__&&Se(e.__,e.__i+1)}function $t(e){(8&e.__g||(e.__g|=8,ve.push(e),tt++))&&Ct==
D.debounceRendering||((Ct=D.debounceRendering)||queueMicrotask)(Xt)}function Xt(){try{for(var e,t,o,s,r,i,a,l=1;ve.length;)if(D.__k&&D.__k(),ve.length>l&&ve.sort(
Wt),e=ve.shift(),l=ve.length,e&&8&e.__g&&(r=e.__P)&&(s=(t=e.__v).__e,i=[],a=[],(o=Te({constructor:Ae},t)).__v=t.__v+1,D.vnode&&D.vnode(o),St(r,o,t,e.__n,r.namespaceURI,
32&t.__u?[s]:null,i,s||Se(t),32&t.__u,a),o.__v=t.__v,o.__.__k[o.__i]=o,on(i,o,a),t.__=t.__e=null,o.__e!=s))for(;(o=o.__)&&o.__c&&!o.props.__P;)o.__e=null,o.__k.
some(function(m){return m&&(o.__e=m.__e)})}finally{(tt=ve.length)&&(Ct||queueMicrotask)(Xt)}}function en(e,t,o,s,r,i,a,l,m,f,u){var p,d,c,h,T,y,x,S=s.__k||ot;for(Yt(
t)||(t=[t]),m=ko(o,t,S,m,y=t.length),p=0;p<y;p++)(c=o.__k[p])!=null&&(d=~c.__i&&S[c.__i]||nt,c.__i=p,x=St(e,c,d,r,i,a,l,m,f,u),h=c.__e,(d.ref!=c.ref||8&d.__u)&&
(d.ref&&Et(d.ref,null,c,d),c.ref&&u.push(c.ref,c.__c||h,c)),T=T||h,!(4&c.__u)||c.__v&&m&&m==d.__e&&typeof c.type=="function"?typeof c.type=="function"&&x!==void 0?
m=x:h&&(m=h.nextSibling):m=tn(c,m,e,!d.__v),d.__&&(d.__=d.__e=null),c.__u&=-21);return o.__e=T,m}function ko(e,t,o,s,r){var i,a,l,m,f,u,p,d,c,h=o.length,T=h,y=0,
x=0,S=e.__k=Array(r);for(i=0;i<r;i++)(a=t[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=S[i]=Ze(null,a):Yt(
a)?a=S[i]=Ze(_,{children:a}):a.constructor===Ae&&a.__b?a=S[i]=Ze(a.type,a.props,a.key,a.ref,a.__v):S[i]=a,m=i+y,a.__=e,a.__b=e.__b+1,l=null,~(f=a.__i=xo(a,o,m,T))&&
(T--,(l=o[f])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,f==m-1?y--:f==m+1?y++:f!=m&&(f>m?y--:y++,x=1)):(~f||(r>h?y--:r<h&&y++),typeof a.type!="function"&&(a.__u|=4))):S[i]=
null;if(x){for(u=[],p=[],i=0;i<r;i++)if((a=S[i])&&16&a.__u){for(y=0,d=u.length;y<d;)u[c=y+d>>1]<a.__i?y=c+1:d=c;u[y]=a.__i,p[i]=y+1}for(y=u.length;i--;)p[i]&&(p[i]==
y?y--:S[i].__u|=4)}if(T)for(i=0;i<h;i++)!(l=o[i])||2&l.__u||(l.__e==s&&(s=Se(l)),Pt(l,l));return s}function tn(e,t,o,s){var r,i,a,l,m;if(typeof e.type=="functio\
n"){if(e.props.__P)return t;if(r=e.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=e,t=tn(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=Se(e))&&!t.parentNode&&(t=null),
l=e.__e,m=t;m&&m.nodeType==8;)m=m.nextSibling;for(l!=m&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&t.
nodeType==8&&!t.data.startsWith("$s"););return t}function xo(e,t,o,s){var r,i=e.key,a=e.type,l=t[o],m=l&&!(2&l.__u);if(l===null&&i==null||m&&i==l.key&&a==l.type)return o;if(s>(m?1:0)){for(r=o-1;r>=0;r--)if((l=
t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=o+1;r<t.length;r++)if((l=t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function zt(e,t,o){o==null&&
(o=""),t[0]=="-"?e.setProperty(t,o):e[t]=o}function Ke(e,t,o,s,r){var i,a;if(t=="style")if(typeof o=="string")e.style.cssText=o;else{if(typeof s=="string"&&(e.style.
cssText=s=""),s)for(t in s)o&&t in o||zt(e.style,t);if(o)for(t in o)s&&o[t]===s[t]||zt(e.style,t,o[t])}else if(t[0]=="o"&&t[1]=="n")typeof o!="function"&&(o=null),
(e.__e||(e.__e={}))[t]=o,o&&typeof s=="function"||(a=wt[t]||(wt[t]=Co(t)),(e.__a||(e.__a={}))[t]=Tt,i=t!=(t=t.replace(Jt,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),
o?e.addEventListener(t,a,i):e.removeEventListener(t,a,i));else{if(r=="http://www.w3.org/2000/svg")t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(t!=
"width"&&t!="height"&&t!="href"&&t!="list"&&t!="form"&&t!="tabIndex"&&t!="download"&&t!="rowSpan"&&t!="colSpan"&&t!="role"&&t!="popover"&&t in e)try{return void(e[t]=
o??"")}catch{}if(typeof o=="function")return;o==null||o===!1&&t[4]!="-"?e.removeAttribute(t):e.setAttribute(t,t=="popover"&&o==1?"":o)}}function Co(e){return function(t){
var o=this.__e;if(o){if(o=o[e],t[Ye]==null)t[Ye]=Tt++;else if(t[Ye]<this.__a[e])return;return o(D.event?D.event(t):t)}}}function St(e,t,o,s,r,i,a,l,m,f){var u,p,
d,c,h,T,y,x,S,g,w,G,ae,b,L,I,V,W,H=t.type;if(t.constructor!==Ae)return null;128&o.__u&&(m=32&o.__u,u=o.__c.__z)&&(t.__u|=m,p=i=[],u.nodeType==8?l=et(u,i):i.push(
u),l=i[0]||l),(u=D.__b)&&u(t);e:if(typeof H=="function"){d=a.length;try{if(x=t.props,S=(u=H.prototype)&&u.render,g=(u=H.contextType)&&s[u.__c],w=u?g?g.props.value:
u.__:s,(c=o.__c)?(t.__c=c,2&c.__g&&(c.__g|=1)):(S?t.__c=c=new H(x,w):(t.__c=c=new Xe(x,w),c.constructor=H,c.render=$o),g&&g.sub(c),c.state||(c.state={}),c.__n=s,
c.__g|=8,c.__h=[],c.__k=[]),S&&(c.__s||(c.__s=c.state),H.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=Te({},c.__s)),Te(c.__s,H.getDerivedStateFromProps(x,c.
__s)))),h=c.props,T=c.state,c.__v=t,o.__c){if(x!==h&&S&&!H.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(x,w),t.__v==o.__v&&
!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(x,c.__s,w)===!1){t.__v!=o.__v&&(c.props=x,c.state=c.__s,c.__g&=-9),t.__e=o.__e,t.__k=o.
__k,t.__k.some(function(J){J&&(J.__=t)}),ot.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=Se(o);break e}c.componentWillUpdate&&c.componentWillUpdate(
x,c.__s,w),S&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(h,T,y)})}else S&&!H.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),
S&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=w,c.props=x,c.__P=e,c.__g&=-5,G=D.__r,ae=S?1:25;do c.__g&=-9,G&&G(t),u=c.render(c.props,c.state=
c.__s,c.context);while(8&c.__g&&--ae);S&&(ot.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=Te({},s,c.getChildContext())),S&&o.__c&&c.getSnapshotBeforeUpdate&&
(y=c.getSnapshotBeforeUpdate(h,T)),b=u&&u.type===_&&u.key==null?u.props.children:u,x.__P&&(u=l,r=(e=x.__P).namespaceURI,m=i=null,o.props&&o.props.__P!=e&&(o.__k.
some(function(J){J&&Pt(J,J)}),o.__k=null),l=o.__k&&Se(o,0)),l=en(e,b,t,o,s,r,i,a,l,m,f),x.__P&&(t.__e=null,l=u),t.__u&=-161,p&&p.some($e),c.__h.length&&a.push(c),
1&c.__g&&(c.__g&=-4)}catch(J){if(a.length=d,t.__v=null,m||i)if(J&&J.then){if(t.__u|=128|m,i){for(~(V=i.indexOf(l||void 0))||(V=i.length);(W=i[V-1])&&W.nodeType==
8;)V--;for(;V<i.length;V++)if(W=i[V])if(i[V]=null,L){if(W==I)break}else{if(W.nodeType!=8)break;W.data.startsWith("$s")&&(I=et(L=W))}}if(!L){for(;l&&l.nodeType==
8&&l.nextSibling;)l=l.nextSibling;L=l}(u=et(L=t.__c.__z||(t.__c.__z=L)))?(t.__e=L,l=u):t.__e=l,l=l&&l.nextSibling}else i&&i.some($e);else t.__e=o.__e;t.__k||(t.
__k=o.__k||[]),t.__k.some(function(xt){xt&&(xt.__=t)}),J&&J.then||nn(t),(u=o.__c)&&u.__v!=t&&((t.__c=u).__v=t),D.__e(J,t,o)}}else l=t.__e=wo(o.__e,t,o,s,r,i,a,m,
f,e);return(u=D.diffed)&&u(t),l}function et(e,t){if(e&&e.nodeType==8&&e.data.startsWith("$s"))for(var o=1;e=e.nextSibling;){if(e.nodeType==8){if(e.data.startsWith(
"$s"))o++;else if(e.data.startsWith("/$s")&&!--o)return e}t&&t.push(e)}}function nn(e){e&&(e.__c&&(e.__c.__g|=4),e.__k&&e.__k.some(nn))}function on(e,t,o){for(var s=0;s<
o.length;)Et(o[s++],o[s++],o[s++]);D.__c&&D.__c(t,e),e.some(function(r){try{e=r.__h,r.__h=[],e.some(function(i){i.call(r)})}catch(i){D.__e(i,r.__v)}})}function wo(e,t,o,s,r,i,a,l,m,f){
var u,p,d,c,h,T,y,x,S=o.props||nt,g=t.props,w=t.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://w\
ww.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((h=i[u])&&(w?h.localName==w:h.nodeType==3)){e=h,i[u]=null;break}}if(!e){if(x=f.ownerDocument||document,!w)return x.
createTextNode(g);e=x.createElementNS(r,w,g.is?g:f),l&&(D.__m&&D.__m(t,i),l=!1),i=null}if(w){if(f=w=="template"&&e.content||e,i=w=="textarea"&&g.defaultValue!=null?
null:i&&Zt.call(f.childNodes),!l&&i)for(S={},u=0;u<e.attributes.length;u++)S[(h=e.attributes[u]).name]=h.value;for(u in S)h=S[u],u=="dangerouslySetInnerHTML"?d=
h:u=="children"||u in g||u=="value"&&"defaultValue"in g||u=="checked"&&"defaultChecked"in g||Ke(e,u,null,h,r);for(u in g)h=g[u],u=="children"?c=h:u=="dangerousl\
ySetInnerHTML"?p=h:u=="value"?T=h:u=="checked"?y=h:l&&typeof h!="function"||S[u]===h||Ke(e,u,h,S[u],r);p?(l||d&&(p.__html==d.__html||p.__html==e.innerHTML)||(e.
innerHTML=p.__html),t.__k=[]):(d&&(e.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&vo.test(w))&&(r="http://www.w3.org/1999/xhtml"),
en(f,c,t,o,s,r,i,a,i?i[0]:o.__k&&Se(o,0),l,m),i&&i.some($e)),l&&w!="textarea"||(u="value",w=="progress"&&T==null?e.removeAttribute(u):T==null||T===e[u]&&(w!="pr\
ogress"||T)||Ke(e,u,T,S[u],r),u="checked",y!=null&&y!=e[u]&&Ke(e,u,y,S[u],r))}else S===g||l&&e.data==g||(e.data=g);return e}function Et(e,t,o,s){try{typeof e=="\
function"?t?t.__x=e(t)||1:s&&(s=s.__c||s.__e)&&(t=s.__x)&&(s.__x=null,typeof t=="function"?t():e(null)):e.current=t}catch(r){D.__e(r,o)}}function Pt(e,t,o){var s,
r,i,a;if(D.unmount&&D.unmount(e),!(s=e.ref)||s.current&&s.current!=e.__e||Et(s,null,t,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){
D.__e(l,t)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&Pt(s[a],t,typeof e.type!="function"||o&&!e.props.__P);o||((s=e.__c)&&(s=s.__z)&&(r=et(s,i=[]))&&
(s==e.__e&&i.some($e),$e(r),$e(s)),$e(e.__e)),e.__e=e.__c=e.__=null}function $o(e,t,o){return this.constructor(e,o)}function sn(e,t){var o,s,r,i;D.__&&D.__(e,t),
t.nodeType==9&&(t=t.documentElement),s=(o=e&&32&e.__u)?null:t.__k,t.__k=Ze(_,{children:[e]}),r=[],i=[],St(t,t.__k,s||nt,nt,t.namespaceURI,s?null:t.firstChild?Zt.
call(t.childNodes):null,r,s?s.__e:t.firstChild,o,i),on(r,t.__k,i),t.__k.props.children=null}function rn(e){function t(o){var s,r;return this.getChildContext||(s=new Set,(r={})[t.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=
function(i){this.props.value!=i.value&&s.forEach(function(a){a.__g|=4,$t(a)})},this.sub=function(i){s.add(i);var a=i.componentWillUnmount;i.componentWillUnmount=
function(){s.delete(i),a&&a.call(i)}}),o.children}return t.__c="__cC"+Kt++,t.__=e,t.Provider=(t.Consumer=function(o,s){return o.children(s)}).contextType=t,t}D={__e:function(e,t,o,s){for(var r,i,a;t=t.__;)if((r=t.__c)&&(t=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(
i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){e=l}}throw tt=0,e}},Gt=0,yo=function(e){
return e!=null&&e.constructor===Ae},Xe.prototype.setState=function(e,t){var o=this.__s;o&&o!=this.state||(o=this.__s=Te({},this.state)),typeof e=="function"&&(e=
e(Te({},o),this.props)),e&&(Te(o,e),this.__v&&(t&&this.__k.push(t),$t(this)))},Xe.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),$t(
this))},Xe.prototype.render=_,ve=[],tt=0,Wt=function(e,t){return e.__v.__b-t.__v.__b},Ye=Symbol(),Jt=/(PointerCapture)$|Capture$/i,Tt=0,wt={},Kt=0;var hn,K,an,Nt=Object.is,st=0,fn=[],rt=[],z=D,ln=z.__r,cn=z.diffed,un=z.__c,dn=z.unmount;function Ie(e){var t=hn++;z.__h&&z.__h(K,t,st||e),st=0;var o=K.__H||(K.
__H={__:[],__h:[]});return o.__[t]||(o.__[t]={})}function A(e){return st=1,To(_n,e)}function To(e,t,o){var s,r=Ie(2);return r.t=e,r.__c||(r.__=[o?o(t):_n(void 0,
t),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Nt(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=K,K.__f||(K.__f=!0,K.shouldComponentUpdate=(s=K.shouldComponentUpdate,
function(i,a,l){var m=this.__H;if(!m)return!0;var f=!1,u=this.props!=i;if(m.__.some(function(d){d.__N&&(f=!0,Nt(d.__[0],d.__N[0])||(u=!0))}),s){var p=s.call(this,
i,a,l);return f?p||u:p}return!f||u}))),r.__}function ne(e,t){var o=Ie(3);!z.__s&&Bt(o.__H,t)&&(o.__P=!0,o.__=e,o.u=t,K.__H.__h.push(o))}function ke(e,t){var o=Ie(
4);!z.__s&&Bt(o.__H,t)&&(o.__P=!1,o.__=e,o.u=t,K.__h.push(o))}function pe(e){return st=5,So(function(){return{current:e}},[])}function So(e,t){var o=Ie(7);return Bt(o.__H,t)&&(o.__=e(),o.__H=t),o.__}function it(e){var t=K.context[e.__c],o=Ie(9);return o.c=e,t?(o.__==null&&(o.__=!0,t.sub(K)),t.props.value):e.__}function gn(e){for(var t,o=[],s=function(){try{Oe(t)}catch(r){e?z.__e(r,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw r},o.push(t))}};t=rt.shift();)s();rt=o}function Eo(){
var e;do for(gn(1);e=fn.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(Oe),t.__h.some(Mt),t.__h=[]}catch(o){t.__h=[],z.__e(o,e.__v)}}while(rt.length)}z.__k=gn,
z.__r=function(e){ln&&ln(e);var t=e.__c,o=t.__H;o&&(K==t?t.__h=[]:(o.__h.some(Oe),o.__h.some(Mt)),o.__h=[],o.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),
K=t,hn=0},z.diffed=function(e){cn&&cn(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&pn(fn.push(t)),t.__H.__.some(function(o){o.u&&(o.__H=o.u)})),K=null},z.__c=function(e,t){
t.some(function(o){try{o.__h.some(Oe),o.__h=o.__h.filter(function(s){return!s.__||Mt(s)})}catch(s){o.__h=[function(){throw s}]}}),un&&un(e,t)},z.unmount=function(e){
dn&&dn(e);var t,o,s=e.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(o===void 0){for(o=e.__;o&&(!o.__c||!o.__c.__P);)o=o.__;o=o&&o.__c}r.__P=o,
pn(rt.push(r))}else Oe(r)}catch(i){t=i}}),s.__H=void 0,t&&z.__e(t,s.__v))};var mn=typeof requestAnimationFrame=="function";function Po(e){var t=function(){clearTimeout(
o),mn&&cancelAnimationFrame(s),setTimeout(e)},o=setTimeout(t,35),s=mn&&requestAnimationFrame(t)}function pn(e){e!=1&&an==z.requestAnimationFrame||((an=z.requestAnimationFrame)||
Po)(Eo)}function Oe(e){var t=e.__c;typeof t=="function"&&(e.__c=void 0,t())}function Mt(e){e.__c=e.__()}function Bt(e,t){return!e||e.length!=t.length||t.some(function(o,s){
return!Nt(o,e[s])})}function _n(e,t){return typeof t=="function"?t(e):t}var No=new Intl.NumberFormat("en"),Mo=new Intl.NumberFormat("en",{notation:"compact",maximumSignificantDigits:3}),k=e=>No.format(Math.round(e)),Ee=e=>Mo.format(
e<10?Math.round(e*10)/10:Math.round(e)),ue=e=>`${Ee(e)}/s`,j=(e,t)=>`${k(e)} ${t}${e===1?"":"s"}`,Z=e=>e.charAt(0).toUpperCase()+e.slice(1).replaceAll("_"," "),
Lt=e=>`${e.charAt(0).toUpperCase()}${e.slice(1)}.`,Rt=e=>new Date(e*1e3).toLocaleDateString("en-GB",{dateStyle:"medium"}),oe=e=>typeof e=="string"?e:JSON.stringify(
e);function at(e){let{rawJSON:t}=JSON;if(!t||!/\d{16}/.test(e))return JSON.parse(e);let o=s=>({toJSON:()=>t(s),toString:()=>s,valueOf:()=>Number(s)});return JSON.
parse(e,(s,r,{source:i=""}={})=>/^-?\d+$/.test(i)&&!Number.isSafeInteger(r)?o(i):r)}function bn(e,t){let[o,s]=t.findLast(([,i])=>e>=i)??t[0],r=e/s;return`${r<10?
Math.round(r*10)/10:Math.round(r)} ${o}`}function F(e){return bn(e,["B","KiB","MiB","GiB","TiB"].map((t,o)=>[t,1024**o]))}function se(e){return e===0?"0 s":bn(e,
[["\xB5s",1e-6],["ms",.001],["s",1],["min",60],["h",3600],["days",86400]])}function yn(e){let t=[];for(let o=0;o<e.length;o+=16){let s=[...e.subarray(o,o+16)],r=s.
map(a=>a.toString(16).padStart(2,"0")).join(" "),i=s.map(a=>a>=32&&a<127?String.fromCharCode(a):".").join("");t.push(`${o.toString(16).padStart(8,"0")}  ${r.padEnd(
47)}  ${i}`)}return t.join(`
`)}function vn(e){try{JSON.parse(e)}catch{return null}let t=0,o=()=>`
`+"  ".repeat(Math.min(t,40));return e.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g,s=>s==="{"||s==="["?(t++,s+o()):s==="}"||s==="]"?(t--,o()+s):s===
","?s+o():s===":"?": ":s.startsWith('"')?s:s.replace(/\s+/,""))}var xe=class extends Error{constructor(o,s,r){super(r.charAt(0).toUpperCase()+r.slice(1));this.status=o;this.word=s}status;word},qe=null,Pe=new EventTarget,Dt=()=>Pe.
dispatchEvent(new Event("change")),lt=()=>qe,ct=(...e)=>e.some(t=>qe?.tags.includes(t)),re=()=>ct("administrator"),le=()=>ct("administrator","monitoring");function ut(e){
qe=e,Pe.dispatchEvent(new Event("session"))}function $(e,...t){return String.raw({raw:e},...t.map(encodeURIComponent))}async function kn(e,t,o){if(/\/\.\.?(\/|\?|$)/.
test(t))throw new xe(0,"bad_name","a browser cannot ask for something named . or ..: use pillarctl");let s=o instanceof Blob?o:JSON.stringify(o),r={"x-csrf-toke\
n":qe?.token??"none"},i=await fetch(t,{method:e,headers:r,body:s}).catch(()=>{throw new xe(0,"unreachable","cannot reach the management agent")});if(i.ok)return i;
let a=await i.json().catch(()=>null);throw qe&&a?.error==="not_authorized"&&ut(null),new xe(i.status,a?.error??"",a?.reason??`the agent answered ${i.status}`)}async function Fe(e,t,o){
return at(await(await kn(e,t,o)).text()||"null")}var xn=async e=>(await kn("GET",`api/${e}`)).blob();function _e(e,t){return Fe(t===void 0?"GET":"POST",`api/${e}`,
t)}function N(e,t,o){return Fe(e,`api/${t}`,o).finally(Dt)}async function Ce(e,t,o,s){let r=i=>i instanceof xe&&i.status===404?null:Promise.reject(i);if(await _e(
o).catch(r))throw new Error(`The ${e} ${t} exists already`);await N("PUT",o,s)}async function Cn(){ut(await Fe("GET","console/session").catch(()=>null))}async function wn(e,t){
ut(await Fe("POST","console/session",{user:e,password:t}))}async function $n(){await Fe("DELETE","console/session"),ut(null)}function Me(e,t){let o=URL.createObjectURL(
new Blob([t],{type:"application/octet-stream"}));Object.assign(document.createElement("a"),{href:o,download:e}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4)}var Bo=6;function B(e,t=3,o,s){let[r,i]=A({});return ne(()=>{if(e===null)return i({});let[a,l]=[0,0],m=async()=>{let u=++l;clearTimeout(a);let p=new xe(0,"no_an\
swer","the broker does not answer");s&&(a=setTimeout(()=>i(h=>({...h,error:h.error??p})),s*1e3));let d=await _e(e,o).then(h=>({value:h,address:e}),h=>({error:h}));
if(u!==l)return;clearTimeout(a);let c=d.error&&(d.error.status===0||d.error.status>=500);i(h=>c?{...h,...d}:d),!document.hidden&&(t>0||c)&&(a=setTimeout(m,(t||3)*
1e3))},f=()=>{document.hidden||t===0||m()};return m(),Pe.addEventListener("change",m),document.addEventListener("visibilitychange",f),()=>{l=NaN,clearTimeout(a),
Pe.removeEventListener("change",m),document.removeEventListener("visibilitychange",f)}},[e,t,JSON.stringify(o)]),r}function Be(e){let t=B(le()?"pillarbox/status":
"health/checks/is-in-service",e,void 0,Bo);return le()?t:{...t,value:void 0}}function Ue(e){let[t,o]=A(e);return ne(()=>{let s=setTimeout(()=>o(e),150);return()=>clearTimeout(
s)},[e]),t}function dt(e,t){let[,o]=A(0);ke(()=>{let s=()=>o(r=>r+1);return e.addEventListener(t,s),()=>e.removeEventListener(t,s)},[e,t])}function X(){return B(
"vhosts?columns=name",0).value?.map(e=>e.name)??[]}var Lo=Symbol.for("pv"),Ro=0;function n(e,t,o,s,r,i){t||(t={});var a,l,m=t;if("ref"in m&&typeof e!="function")for(l in m={},t)l=="ref"?a=t[l]:m[l]=t[l];var f={type:e,props:m,key:o,ref:a,__k:null,
__:null,__b:0,__e:null,__c:null,constructor:Lo,__v:--Ro,__i:-1,__u:0};return(r||i)&&(f.__source=r,f.__self=i),D.vnode&&D.vnode(f),f}var Do={overview:"M3 12h4l3-8 4 16 3-8h4",queues:"M4 5h16v4H4zM4 12h16M4 16h16M4 20h16",exchanges:"M3 12h6m0 0 5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",routing:"\
M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4m4-6.5h-4v13h4",connections:"M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",consumers:"M12 3v11m-4-4 4 4 4-4M4 1\
4v5a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-5",users:"M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",vhosts:"m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",policies:"\
M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",certificates:"M12 3 4 6v6c0 4 3 8 8 9 5-1 8-5 8-9V6zm-3 9 2 2 4-4",links:"M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0\
-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",cluster:"M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",system:"M7 7h10v10H7zM10 3v4m4-4v4m-4 10v4m4-4v4M3 10\
h4m-4 4h4m10-4h4m-4 4h4",good:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m5 0 3 3 5-6",warn:"M12 4 2 20h20zm0 6v4m0 3h.01",bad:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-4\
v5m0 3h.01",empty:"M3 13 6 5h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",search:"M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",theme:"M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
leave:"M10 4H5v16h5m5-12 4 4-4 4m4-4H9",menu:"M4 7h16M4 12h16M4 17h16"};function he({name:e}){return n("svg",{class:"icon",viewBox:"0 0 24 24","aria-hidden":"tr\
ue",children:n("path",{d:Do[e]})})}function R({title:e,parent:t,about:o,actions:s,children:r}){return ne(()=>{document.title=`${e} \xB7 Pillarbox`},[e]),n(_,{children:[n("header",{class:"page-hea\
d",children:[n("div",{children:[t&&n("a",{class:"parent",href:`#/${t.toLowerCase()}`,children:["\u2039 ",t]}),n("h1",{children:e}),o&&n("p",{class:"about",children:o})]}),
n("div",{class:"actions",children:s})]}),r]})}function P({title:e,actions:t,children:o}){return n("section",{class:"card","aria-label":e,children:[e&&n("header",
{children:[n("h2",{children:e}),n("div",{class:"actions",children:t})]}),o]})}var He=rn(!1);function v({kind:e,onlyReads:t,disabled:o,...s}){let r=it(He)&&!t;return n(
"button",{type:"button",class:`button ${e??""}`,disabled:o||r,...s})}function M({tone:e="plain",children:t}){return n("span",{class:`badge ${e}`,children:t})}function be({
of:e}){return n("span",{class:"flags",children:Object.keys(e).map(t=>e[t]?n(M,{children:t}):null)})}function q({tone:e,title:t,children:o}){return n("div",{class:`\
notice ${e}`,role:e==="bad"?"alert":void 0,children:[n(he,{name:e}),n("p",{children:[n("strong",{children:t})," ",n("span",{children:o})]})]})}function E({icon:e="\
empty",title:t,children:o}){return n("div",{class:"empty",children:[n(he,{name:e}),n("strong",{children:t}),o&&n("p",{children:o})]})}function O({from:e,children:t}){
if(e.value!==void 0)return n(_,{children:t(e.value)});if(!e.error)return n("div",{class:"loading",role:"status","aria-label":"Loading",children:[n("i",{}),n("i",
{}),n("i",{})]});if(e.error.status===404)return n(E,{icon:"search",title:"Not found",children:"It may have been deleted or closed."});let o=e.error.status===401?
"You may not see this":"This could not be loaded";return n("div",{role:"alert",children:n(E,{icon:"bad",title:o,children:e.error.message})})}function mt({of:e}){
return n("dl",{class:"stats",children:e.map(([t,o,s])=>n("div",{children:[n("dt",{children:t}),n("dd",{children:[o,s&&n("small",{children:s})]})]}))})}function Y({
of:e}){return n("dl",{class:"facts",children:e.map(([t,o])=>n("div",{children:[n("dt",{children:t}),n("dd",{children:o??n(U,{})})]}))})}var U=()=>n("span",{class:"\
faint",children:"\u2014"});function ie({of:e}){let t=Object.entries(e).map(([o,s])=>n("code",{children:[o,": ",oe(s)]}));return t.length?n("span",{class:"flags",
children:t}):n(U,{})}function pt({label:e,options:t,value:o,onChange:s}){return n("div",{class:"choice",role:"group","aria-label":e,children:t.map(([r,i])=>n("b\
utton",{type:"button","aria-pressed":r===o,onClick:()=>s(r),children:i}))})}function je({label:e,options:t,value:o,onChange:s}){return n("select",{"aria-label":e,
value:o,onChange:r=>s(r.currentTarget.value),children:t.map(([r,i])=>n("option",{value:r,children:i}))})}var ye=e=>e||"(default)",Ne=(e,t)=>$`exchanges/${e}/${t||
"amq.default"}`;function we({vhost:e,name:t}){return n("a",{class:"name",href:$`#/queues/${e}/${t}`,children:t})}function Qe({vhost:e,name:t}){return n("a",{class:"\
name",href:`#/${Ne(e,t)}`,children:ye(t)})}function At({name:e}){return n("a",{class:"name",href:$`#/connections/${e}`,children:e.replace("->","\u2192")})}var Ve=class{constructor(t){this.form=t}form;text=t=>String(this.form.get(t)??"");flag=t=>this.form.has(t);file=t=>this.form.get(t);json=t=>Ot(this.text(t),t)};
function Ot(e,t){try{let o=at(e.trim()||"{}");if(o instanceof Object&&!Array.isArray(o))return o}catch{}throw new Error(`The ${t} must be a JSON object, such as\
 {"name": "value"}`)}var Ao=6e4,Tn=new EventTarget,fe={};function ht(e){Object.assign(fe,e),Tn.dispatchEvent(new Event("change"))}var C=e=>ht({question:e});function de(e,t=6e3){
clearTimeout(fe.timer),ht({note:e,timer:setTimeout(()=>ht({note:void 0}),t)})}var ge=e=>({name:"vhost",label:"Vhost",options:e});function ce(e,t,o,s){return{name:e,
label:t,kind:"lines",hint:o,optional:!0,value:s&&JSON.stringify(s,null,2)}}function Sn(){return dt(Tn,"change"),ne(()=>()=>{fe.question=fe.note=void 0},[]),n(_,
{children:[fe.question&&n(Oo,{question:fe.question},fe.question),n("div",{role:"status",children:fe.note&&n("p",{class:"toast",children:fe.note})})]})}function Oo({
question:e}){let t=pe(null),[o,s]=A({});ke(()=>t.current?.showModal(),[]);let r=async a=>{s({busy:!0});try{de(await e.submit(new Ve(new FormData(a)))),t.current?.
close()}catch(l){let{message:m}=l;t.current?.open?s({error:m}):de(`${e.action} failed: ${m}`,Ao)}};return n("dialog",{ref:t,"aria-labelledby":"question",onClose:()=>fe.
question===e&&ht({question:void 0}),children:n("form",{onSubmit:a=>(a.preventDefault(),o.busy||r(a.currentTarget)),children:[n("h2",{id:"question",children:e.title}),
e.text&&n("p",{children:e.text}),e.items&&n("ul",{class:"items",children:e.items.map(a=>n("li",{children:a}))}),e.fields?.map(a=>n(Io,{field:a})),o.error&&n(q,{
tone:"bad",title:o.error}),n("footer",{class:"actions",children:[n(v,{onClick:()=>t.current?.close(),children:o.busy?"Hide":"Cancel"}),n("button",{class:`button\
 primary ${e.destroys?"danger":""}`,"aria-busy":o.busy,children:o.busy?"Working\u2026":e.action})]})]})})}function Io({field:{name:e,label:t,kind:o,options:s,value:r,
hint:i,optional:a}}){if(o==="checkbox")return n("label",{class:"check",children:[n("input",{type:"checkbox",name:e,defaultChecked:r===!0})," ",t]});let l={name:e,
id:`field-${e}`,required:!a,"aria-describedby":i&&`hint-${e}`},m=typeof r=="string"?r:"";return n("div",{class:"field",children:[n("label",{for:l.id,children:t}),
s?n("select",{...l,children:s.map(f=>n("option",{value:f,defaultSelected:f===r,children:f}))}):o==="lines"?n("textarea",{...l,rows:Math.min(10,Math.max(3,m.split(
`
`).length)),spellcheck:!1,defaultValue:m}):o==="file"?n("input",{...l,type:"file"}):o==="password"?n("input",{...l,type:"password",autocomplete:"new-password"}):
n("input",{...l,type:"text",inputMode:o&&"numeric",autocomplete:"off",autocapitalize:"off",spellcheck:!1,defaultValue:m}),i&&n("small",{id:`hint-${e}`,children:i})]})}var qo=50;function ee({columns:e,rows:t,empty:o,order:s,onOrder:r}){if(t.length===0)return n(_,{children:o});let i=({title:a,sort:l,kind:m})=>{if(!l||!r)return n(
"th",{class:m,children:m==="buttons"?n("span",{class:"unseen",children:a}):a});let f=s?.field===l,u=f?!s.reverse:m?.includes("number")??!1;return n("th",{class:m,
"aria-sort":f?s.reverse?"descending":"ascending":void 0,children:n("button",{type:"button",onClick:()=>r({field:l,reverse:u}),children:a})})};return n("div",{class:"\
scroll",children:n("table",{children:[n("thead",{children:n("tr",{children:e.map(i)})}),n("tbody",{children:t.map(a=>n("tr",{children:e.map(({cell:l,kind:m})=>n(
"td",{class:m,children:l(a)}))}))})]})})}function Q({address:e,columns:t,empty:o,search:s,vhosts:r=[]}){let[i,a]=A(""),[l,m]=A(""),[f,u]=A(),[p,d]=A(1),c=Ue(i),
[h,T]=[f?.field??"",`${f?.reverse??""}`],y=new URLSearchParams({page:`${p}`,page_size:`${qo}`,name:c,sort:h,sort_reverse:T}),x=B(`${e}${l&&`/${encodeURIComponent(
l)}`}?${y}`);ne(()=>d(1),[c,l,f,x.error?.status===400]);let S=c?n(E,{icon:"search",title:`No ${s} match \u201C${c}\u201D`}):o;return n(_,{children:[s&&n("div",{
class:"toolbar",children:[n("label",{class:"search",children:[n(he,{name:"search"}),n("input",{type:"search","aria-label":`Search ${s}`,placeholder:`Search ${s}`,
value:i,onInput:g=>a(g.currentTarget.value)}),n("kbd",{"aria-hidden":"true",children:"/"})]}),r.length>1&&n(je,{label:"Vhost",value:l,onChange:m,options:[["","A\
ll vhosts"],...r.map(g=>[g,g])]}),x.value&&n("span",{class:"faint",children:[k(x.value.filtered_count)," of ",k(x.value.total_count)]})]}),n(O,{from:x,children:({
items:g,page_count:w})=>n(_,{children:[n(ee,{columns:t,rows:g,empty:S,order:f,onOrder:u}),w>1&&n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:[
"Page ",k(p)," of ",k(w)]}),n(v,{onlyReads:!0,disabled:p<=1,onClick:()=>d(p-1),children:"Previous"}),n(v,{onlyReads:!0,disabled:p>=w,onClick:()=>d(p+1),children:"\
Next"})]})]})})]})}var ft="pillarbox/certificates";function En(e){let t=Math.floor(((e??1/0)-Date.now()/1e3)/86400);return t<0?n(M,{tone:"bad",children:"Expired"}):t<30?n(M,{tone:"\
warn",children:[j(t,"day")," left"]}):n(M,{tone:"good",children:"Valid"})}var Fo=[{title:"Use",cell:e=>n("span",{class:"name",children:e.name})},{title:"Subject",
kind:"extra",cell:e=>e.subject},{title:"State",cell:e=>En(e.expires_at)},{title:"Expires",kind:"number",cell:e=>Rt(e.expires_at)}],Uo=[{title:"User",cell:e=>n("\
span",{class:"name",children:e.user??n(U,{})})},{title:"Serial",kind:"extra",cell:e=>n("code",{children:e.serial})},{title:"State",cell:e=>e.revoked_at?n(M,{tone:"\
bad",children:"Revoked"}):En(e.expires_at)},{title:"Expires",kind:"number extra",cell:e=>e.expires_at?Rt(e.expires_at):n(U,{})},{title:"Actions",kind:"buttons",
cell:e=>!e.revoked_at&&n(v,{kind:"quiet",onClick:()=>Qo(e),children:"Revoke"})}];function Pn(){let e=B(ft,30);return n(R,{title:"Certificates",children:n(O,{from:e,
children:({own:t,clients:o})=>n(_,{children:[n(P,{title:"The broker's",actions:n(v,{onClick:jo,children:"Install a certificate"}),children:n(ee,{columns:Fo,rows:t,
empty:n(E,{icon:"certificates",title:"The broker has no certificate"})})}),n(P,{title:"Issued to clients",actions:n(v,{kind:"primary",onClick:Ho,children:"Issue\
 a certificate"}),children:n(ee,{columns:Uo,rows:o,empty:n(E,{icon:"certificates",title:"None issued yet",children:"A client with a certificate needs no passwor\
d."})})})]})})})}function Ho(){C({title:"Issue a client certificate",text:"You get one file with the certificate, its key and the authority's certificate. The b\
roker keeps no copy of the key.",action:"Issue and download",fields:[{name:"user",label:"User"},{name:"days",label:"Days",kind:"number",value:"365"}],async submit({
text:e}){let t={user:e("user"),days:e("days")},{certificate:o,key:s,ca:r}=await N("POST",`${ft}/clients`,t);return Me(`${t.user}.pem`,[o,s,r].join("")),`Issued \
a certificate for ${t.user}`}})}function jo(){C({title:"Install a server certificate",text:"It replaces the present one for new connections, so clients must tru\
st its authority.",action:"Install",fields:[{name:"pem",label:"The chain and the key, in PEM",kind:"lines"}],submit:({text:e})=>N("PUT",`${ft}/server`,{pem:e("p\
em")}).then(()=>"Installed the certificate")})}function Qo({serial:e,user:t}){C({title:`Revoke this certificate of ${t}?`,text:"Connections that showed it are c\
losed, and it is refused for good.",action:"Revoke",destroys:!0,submit:()=>N("DELETE",ft+$`/clients/${e}`).then(()=>"Revoked the certificate")})}var[gt,Le,Nn,Mn,Bn]=[168,62,16,8,26],Vo=[5,15,30,60,120,300,600,900,1800,3600,7200,14400,21600,43200],zo=150;function te({title:e,series:t,lines:o,format:s,span:r,
note:i}){let a=pe(null),[l,m]=A(400),[f,u]=A();ke(()=>{let b=new ResizeObserver(()=>m(a.current?.clientWidth??400));return b.observe(a.current),()=>b.disconnect()},
[]);let p=o.map(([b])=>t?.names.indexOf(b)??-1),d=(t?.points??[]).map(([b,L])=>({time:b,values:p.map(I=>L[I]??null)})),c=d.at(-1)?.time??t?.now??0,h=Math.min(c-
10,Math.max(c-r,d[0]?.time??c)),T=Go(Math.max(0,...d.flatMap(({values:b})=>b.map(L=>L??0))),s===F),y=b=>Le+(b-h)/(c-h)*(l-Le-Nn),x=b=>gt-Bn-b/T*(gt-Mn-Bn),S=b=>Math.
abs(y(b)-(f??l)),g=d.toSorted((b,L)=>S(b.time)-S(L.time))[0],w=b=>{let L=[];return d.forEach(({time:I,values:V},W)=>{let[H,J]=[V[b],d[W-1]];if(H==null||I<h)return;
(!(J?.values[b]!=null&&I-J.time<=Math.max(zo,r/50))||L.length===0)&&L.push([]),L.at(-1).push([y(I),x(H)])}),L},G=Vo.find(b=>y(h+b)-Le>84)??43200,ae=[];for(let b=Math.
ceil(h/G)*G;y(b)<l-28;b+=G)ae.push(b);return n("section",{class:"card chart","aria-label":e,children:[n("header",{children:[n("h2",{children:e}),n("span",{class:"\
faint",children:f!==void 0&&g?Ln(g.time,!0):i})]}),n("ul",{class:"legend",children:o.map(([,b],L)=>{let I=g?.values[L];return n("li",{class:`line-${L}`,children:[
b," ",n("b",{children:I==null?"\u2014":s(I)})]})})}),n("div",{ref:a,onPointerLeave:()=>u(void 0),onPointerMove:b=>u(b.clientX-b.currentTarget.getBoundingClientRect().
left),children:n("svg",{width:l,height:gt,"aria-hidden":"true",children:[[0,T/2,T].map(b=>n(_,{children:[n("path",{class:"grid",d:`M${Le} ${x(b)}H${l-Nn}`}),n("\
text",{x:Le-8,y:x(b)+4,"text-anchor":"end",children:s(b)})]})),d.length<2?n("text",{x:(l+Le)/2,y:x(T*.72),"text-anchor":"middle",children:t?"Collecting figures\u2026":
"No figures yet"}):ae.map(b=>n("text",{x:y(b),y:gt-8,"text-anchor":"middle",children:Ln(b,G<60)})),o.map((b,L)=>n("g",{class:`line-${L}`,children:w(L).map(I=>n(
_,{children:[L===0&&n("path",{class:"area",d:`M${I[0][0]} ${x(0)}L${I.join(" ")}V${x(0)}z`}),n("path",{class:"stroke",d:`M${I[0]}L${I.join(" ")}`})]}))})).reverse(),
f!==void 0&&g&&n("path",{class:"cursor",d:`M${y(g.time)} ${Mn}V${x(0)}`})]})})]})}function Ln(e,t){return new Date(e*1e3).toLocaleTimeString("en-GB",{timeStyle:t?
"medium":"short"})}function Go(e,t){if(t)return 2**Math.ceil(Math.log2(Math.max(e,2)));if(e===0)return 2;let o=10**Math.floor(Math.log10(e));return o*([2,3,4,6,
8].find(s=>s*o>=e)??10)}var Wo=1e4;function ze({consumers:e,oldest_message_age_ms:t,message_stats:o,messages_ready_details:s}){let r=o.ack_details.rate>0||s.rate<-1,i=o.deliver_get_details.
rate-o.redeliver_details.rate;return e>0&&(t??0)>Wo&&!r&&i<.1}function It({queue:e}){let{publish_details:t,deliver_get_details:o}=e.message_stats;return it(He)?
n(M,{children:"Copy"}):ze(e)?n(M,{tone:"bad",children:"Stuck"}):e.consumers===0&&e.messages_ready>0?n(M,{tone:"warn",children:"No consumers"}):t.rate+o.rate>0?n(
M,{tone:"good",children:"Flowing"}):n(M,{children:"Idle"})}function Ge(e){return e?[{title:"Vhost",sort:"vhost",kind:"extra",cell:t=>t.vhost}]:[]}var me=({rate:e})=>e>
0?ue(e):n(U,{});function qt(e){let t=({oldest_message_age_ms:o})=>o===null?n(U,{}):se(o/1e3);return[{title:"Queue",sort:"name",cell:o=>n(we,{vhost:o.vhost,name:o.
name})},...Ge(e),{title:"State",cell:o=>n(It,{queue:o})},{title:"Ready",sort:"messages_ready",kind:"number",cell:o=>k(o.messages_ready)},{title:"Unacked",sort:"\
messages_unacknowledged",kind:"number extra",cell:o=>k(o.messages_unacknowledged)},{title:"Oldest",sort:"oldest_message_age_ms",kind:"number extra",cell:t},{title:"\
Consumers",sort:"consumers",kind:"number extra",cell:o=>k(o.consumers)},{title:"In",sort:"message_stats.publish_details.rate",kind:"number extra",cell:o=>me(o.message_stats.
publish_details)},{title:"Out",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:o=>me(o.message_stats.deliver_get_details)}]}function Rn(){
let e=X(),t=()=>C({title:"New queue",action:"Create queue",fields:[{name:"name",label:"Name"},ge(e),{name:"durable",label:"Durable: it outlives a restart",kind:"\
checkbox",value:!0},{name:"auto_delete",label:"Delete it when its last consumer leaves",kind:"checkbox"},ce("arguments","Arguments",'Such as {"x-dead-letter-exc\
hange": "dead", "x-max-length": 10000}')],async submit({text:o,flag:s,json:r}){let i={durable:s("durable"),auto_delete:s("auto_delete"),arguments:r("arguments")};
return await N("PUT",$`queues/${o("vhost")}/${o("name")}`,i),`Created queue ${o("name")}`}});return n(R,{title:"Queues",actions:n(v,{kind:"primary",disabled:!e.
length,onClick:t,children:"New queue"}),children:n(P,{children:n(Q,{address:"queues",search:"queues",vhosts:e,columns:qt(e.length>1),empty:n(E,{title:"No queues\
 yet",children:"Applications declare their own, or you can make one here."})})})})}var Dn=e=>n(M,{tone:e.state==="running"?"good":"warn",children:Z(e.state)}),An=e=>e.user_provided_name==null?null:oe(e.user_provided_name),Jo=[{title:"Connectio\
n",sort:"name",cell:e=>n(_,{children:[n(At,{name:e.name})," ",n("span",{class:"faint",children:An(e)})]})},{title:"User",sort:"user",cell:e=>e.user??n(U,{})},{title:"\
State",sort:"state",cell:Dn},{title:"Protocol",sort:"protocol",kind:"extra",cell:e=>n(_,{children:[e.protocol," ",n(be,{of:{TLS:e.ssl_protocol}})]})},{title:"Ch\
annels",sort:"channels",kind:"number extra",cell:e=>k(e.channels)},{title:"Publishes",sort:"message_stats.publish_details.rate",kind:"number extra",cell:e=>me(e.
message_stats.publish_details)},{title:"Receives",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:e=>me(e.message_stats.deliver_get_details)}],
Ko=[{title:"Channel",cell:e=>e.number},{title:"Mode",kind:"extra",cell:({confirm:e,transactional:t})=>n(be,{of:{confirms:e,transactional:t,plain:!e&&!t}})},{title:"\
Consumers",kind:"number",cell:e=>k(e.consumer_count)},{title:"Prefetch",kind:"number extra",cell:e=>e.prefetch_count||n(U,{})},{title:"Unacked",kind:"number",cell:e=>k(
e.messages_unacknowledged)},{title:"Unconfirmed",kind:"number extra",cell:e=>k(e.messages_unconfirmed)}];function Yo({stalled:e,active:t,prefetch_count:o,messages_unacknowledged:s}){
return e?n(M,{tone:"warn",children:"Not reading"}):o>0&&s>=o?n(M,{tone:"warn",children:"Full"}):t?n(M,{tone:"good",children:"Active"}):n(M,{children:"Standing b\
y"})}var Ft=[{title:"Consumer",sort:"consumer_tag",cell:e=>n("span",{class:"name",children:e.consumer_tag})},{title:"State",cell:Yo},{title:"Connection",sort:"c\
hannel_details.connection_name",kind:"extra",cell:e=>n(At,{name:e.channel_details.connection_name})},{title:"Prefetch",sort:"prefetch_count",kind:"number extra",
cell:e=>e.ack_required?e.prefetch_count||n(U,{}):"no acks"},{title:"Unacked",sort:"messages_unacknowledged",kind:"number extra",cell:e=>k(e.messages_unacknowledged)},
{title:"Actions",kind:"buttons",cell:e=>n(v,{kind:"quiet",onClick:()=>Fn(e.channel_details.connection_name),children:"Disconnect"})}];function On(){return n(R,{
title:"Connections",children:n(P,{children:n(Q,{address:"connections",search:"connections",columns:Jo,empty:n(E,{icon:"connections",title:"No client is connecte\
d"})})})})}function In(){let e={title:"Queue",sort:"queue.name",cell:t=>n(we,{...t.queue})};return n(R,{title:"Consumers",children:n(P,{children:n(Q,{address:"c\
onsumers",search:"consumers",vhosts:X(),columns:Ft.toSpliced(1,0,e),empty:n(E,{icon:"consumers",title:"Nobody is consuming"})})})})}function qn({name:e}){let t=$`connections/${e}`,
o=B(t),s=B(`pillarbox/history/${t}`).value,r=o.value;return n(R,{title:e.replace("->","\u2192"),parent:"Connections",about:r&&n(_,{children:[Dn(r)," ",An(r)]}),
actions:r&&n(v,{kind:"danger",onClick:()=>Fn(e),children:"Close connection"}),children:n(O,{from:o,children:i=>n(_,{children:[n("div",{class:"columns",children:[
n(te,{title:"Messages",series:s,span:1800,format:ue,lines:[["published","Published"],["delivered","Received"]]}),n(te,{title:"Bytes a second",series:s,span:1800,
format:F,lines:[["bytes_in","From the client"],["bytes_out","To the client"]]})]}),n(P,{title:"Channels",children:n(Q,{address:`${t}/channels`,columns:Ko,empty:n(
E,{title:"No channels"})})}),n(P,{title:"Details",children:n(Y,{of:[["User",i.user],["Vhost",i.vhost],["Protocol",`${i.protocol}, ${i.ssl_protocol??"unencrypted"}`],
["Port's role",i.role],["Heartbeat",i.timeout?se(i.timeout):null],["Connected",new Date(i.connected_at).toLocaleString("en-GB")],["Client",n(ie,{of:i.client_properties})]]})})]})})})}
function Fn(e){C({title:"Close this connection?",text:`The client at ${e.split(" ")[0]} is cut off. Messages that it holds go back to their queues, and its excl\
usive queues are deleted.`,action:"Close connection",destroys:!0,submit:()=>N("DELETE",$`connections/${e}`).then(()=>"Closed the connection")})}var Zo=[{title:"From",sort:"source",cell:({vhost:e,source:t})=>n(Qe,{vhost:e,name:t})},{title:"Key",sort:"routing_key",cell:({routing_key:e})=>e?n("code",{children:e}):
n(U,{})},{title:"Arguments",kind:"extra",cell:e=>n(ie,{of:e.arguments})},{title:"To",sort:"destination",cell:({vhost:e,destination:t,destination_type:o})=>o==="\
queue"?n(we,{vhost:e,name:t}):n(_,{children:[n(Qe,{vhost:e,name:t})," ",n(M,{children:"exchange"})]})},{title:"Actions",kind:"buttons",cell:e=>e.source&&n(v,{kind:"\
quiet",onClick:()=>Xo(e),children:"Unbind"})}];function We({title:e,vhost:t,address:o,queue:s,source:r}){let i=s?[{name:"source",label:"From exchange"}]:[{name:"\
kind",label:"To",options:["queue","exchange"]},{name:"destination",label:"Named"}];return n(P,{title:e,actions:(s||r)&&n(v,{onClick:()=>C({title:"New binding",action:"\
Bind",fields:[...i,{name:"key",label:"Routing key",optional:!0},ce("arguments","Arguments",'Such as {"x-match": "any", "region": "eu"}')],async submit({text:l,json:m}){
let f=Un(t,r??l("source"),l("kind")||"queue",s??l("destination"));return await N("POST",f,{routing_key:l("key"),arguments:m("arguments")}),"Added the binding"}}),
children:"New binding"}),children:n(Q,{address:o,columns:Zo,empty:n(E,{icon:"routing",title:"No bindings"})})})}function Un(e,t,o,s){return $`bindings/${e}/e/${t}/${o.
charAt(0)}/${s}`}function Xo({vhost:e,source:t,destination:o,destination_type:s,routing_key:r,properties_key:i}){let a=Un(e,t,s,o)+$`/${i}`;C({title:"Remove thi\
s binding?",text:`${t} will stop sending messages to ${o} by the key \u201C${r}\u201D.`,action:"Unbind",destroys:!0,submit:()=>N("DELETE",a).then(()=>"Removed t\
he binding")})}var Hn=({durable:e,internal:t,auto_delete:o})=>n(be,{of:{durable:e,internal:t,"auto-delete":o}});function jn(){let e=X(),t=[{title:"Exchange",sort:"name",cell:({
vhost:s,name:r})=>n(Qe,{vhost:s,name:r})},...Ge(e.length>1),{title:"Type",sort:"type",cell:s=>s.type},{title:"Features",kind:"extra",cell:Hn},{title:"Bindings",
sort:"bindings",kind:"number extra",cell:s=>k(s.bindings)},{title:"In",sort:"message_stats.publish_in_details.rate",kind:"number",cell:s=>me(s.message_stats.publish_in_details)},
{title:"Out",sort:"message_stats.publish_out_details.rate",kind:"number extra",cell:s=>me(s.message_stats.publish_out_details)}],o=()=>C({title:"New exchange",action:"\
Create exchange",fields:[{name:"name",label:"Name"},ge(e),{name:"type",label:"Type",value:"topic",hint:"direct, fanout, topic, headers, or an x- type such as x-\
consistent-hash"},{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},{name:"internal",label:"Internal: only other exchanges send t\
o it",kind:"checkbox"},ce("arguments","Arguments",'Such as {"alternate-exchange": "unrouted"}')],async submit({text:s,flag:r,json:i}){let a={type:s("type"),durable:r(
"durable"),internal:r("internal"),arguments:i("arguments")};return await N("PUT",Ne(s("vhost"),s("name")),a),`Created exchange ${s("name")}`}});return n(R,{title:"\
Exchanges",actions:n(v,{kind:"primary",disabled:!e.length,onClick:o,children:"New exchange"}),children:n(P,{children:n(Q,{address:"exchanges",search:"exchanges",
vhosts:e,columns:t,empty:n(E,{title:"No exchanges"})})})})}function Qn({vhost:e,name:t}){let o=Ne(e,t),s=B(o),r=B(`pillarbox/history/${o}`).value,i=s.value,a=()=>C(
{title:`Delete ${t}?`,text:"Its bindings go with it, and publishing to it will fail. Queues keep their messages.",action:"Delete",destroys:!0,async submit(){return await N(
"DELETE",o),location.hash="#/exchanges",`Deleted exchange ${t}`}}),l=i&&n(_,{children:[n("a",{class:"button",href:$`#/routing/${e}/${i.name}`,children:"Show rou\
ting"}),!i.internal&&n(v,{onClick:()=>Ut(e,i.name,""),children:"Publish"}),!t.startsWith("amq.")&&n(v,{kind:"danger",onClick:a,children:"Delete exchange"})]}),m=i&&
n(_,{children:[n(M,{children:i.type}),n(M,{children:["vhost ",e]}),Hn(i)]});return n(R,{title:ye(i?.name??t),parent:"Exchanges",about:m,actions:l,children:n(O,{
from:s,children:f=>n(_,{children:[n("div",{class:"columns",children:[n(te,{title:"Rates",series:r,span:1800,format:ue,lines:[["in","In"],["out","Out"]]}),n(P,{title:"\
Details",children:n(Y,{of:[["Messages in",k(f.message_stats.publish_in)],["Messages out",k(f.message_stats.publish_out)],["Arguments",n(ie,{of:f.arguments})],["\
Policy",f.policy]]})})]}),n(We,{title:"Sends to",vhost:e,address:`${o}/bindings/source`,source:f.name}),f.name&&n(We,{title:"Receives from",vhost:e,address:`${o}\
/bindings/destination`})]})})})}function Ut(e,t,o){C({title:`Publish to ${t||o||"the default exchange"}`,action:"Publish",fields:[...o?[]:[{name:"key",label:"Ro\
uting key",optional:!0}],{name:"body",label:"Body",kind:"lines",optional:!0},ce("headers","Headers",'Such as {"region": "eu"}'),ce("properties","Properties",'Su\
ch as {"content_type": "application/json"}'),{name:"persistent",label:"Persistent",kind:"checkbox",value:!0}],async submit({text:s,flag:r,json:i}){let a={delivery_mode:r(
"persistent")?2:1,headers:i("headers"),...i("properties")},l={routing_key:o||s("key"),payload:s("body"),payload_encoding:"string",properties:a},{routed:m}=await N(
"POST",`${Ne(e,t)}/publish`,l);if(!m)throw new Error("No queue took the message, so it was dropped");return"Published the message"}})}function es({reachable:e,in_step:t,copy:o,trouble:s,damaged:r,dropped:i,cut_off:a,loading:l}){return e?r?n(M,{tone:"bad",children:"Damaged"}):o?n(_,{children:[n(
M,{tone:"warn",children:"Copying"}),n("small",{children:[F(o[0])," of ",F(o[1])]})]}):i?n(_,{children:[n(M,{tone:"warn",children:"Dropped"}),n("small",{children:Lt(
i)})]}):a?n(_,{children:[n(M,{tone:"bad",children:"Cut off"}),n("small",{children:"It has lost the clients' network."})]}):l?n(M,{tone:"warn",children:"Loading \
its queues"}):t?n(M,{tone:"good",children:"In step"}):n(M,{tone:"warn",children:"Not in step"}):n(_,{children:[n(M,{tone:"bad",children:"Unreachable"}),n("small",
{children:s})]})}var ts=[{title:"Member",cell:({name:e,address:t})=>n(_,{children:[n("span",{class:"name",children:e}),n("small",{children:t})]})},{title:"Role",
cell:({role:e,voter:t})=>n(_,{children:[Z(e),n("small",{children:!t&&"no vote yet"})]})},{title:"State",cell:es},{title:"Behind by",kind:"number extra",cell:({lag_bytes:e})=>e?
F(e):n(U,{})}];function Ht({active:e,copies:t,detail:o,members:s}){if(o)return Lt(o);if(!e)return"No member is active.";let r=s.filter(a=>!a.in_step).map(a=>a.name);
return s.some(a=>a.damaged)?"A member's journal is damaged.":s.some(a=>a.cut_off)?"A member has lost the clients' network.":[r.length>0&&`Not in step: ${r.join(
", ")}.`,t===1&&"Messages have only one copy."].filter(Boolean).join(" ")||void 0}var Je=e=>e?.cluster&&e.cluster.role!=="active"?e.cluster:void 0;function _t({
cluster:{active:e}}){return n(q,{tone:"warn",title:"This is a standby's copy, and is read-only.",children:e?n(_,{children:["Clients are on the active, ",n("b",{
children:e}),": use its console for changes."]}):"No member serves clients now."})}function bt({cluster:{active:e,role:t}}){return n(P,{children:n(E,{icon:"clus\
ter",title:t==="standby"?"This member is a standby":"This member is not the active",children:[e?n(_,{children:["Queues and clients are on the active, ",n("b",{children:e}),
": use its console."]}):"No member serves clients now."," ",n("a",{href:"#/cluster",children:"See the cluster"})]})})}function Vn(){let{value:e,error:t}=Be(2);return n(
R,{title:"Cluster",children:n(O,{from:t?{error:t}:{value:e},children:({cluster:o})=>o?n(ns,{cluster:o}):n(P,{children:n(E,{icon:"cluster",title:"This broker run\
s alone",children:["A cluster outlives the loss of a machine. Start one with ",n("code",{children:"pillarctl cluster init"}),"."]})})})})}function ns({cluster:e}){
let t=Ht(e);return n(_,{children:[t?n(q,{tone:"warn",title:t}):n(q,{tone:"good",title:"Every member is in step."}),n(P,{title:"Members",children:n(ee,{columns:ts,
rows:e.members,empty:n(E,{icon:"cluster",title:"No members are known yet"})})}),n(P,{title:"State",children:n(Y,{of:[["This member",`${e.name} (${e.role})`],["A\
ctive member",e.active],["Copies of a message",k(e.copies)],["With no standby",e.require_standby?"Nothing is confirmed":"Confirms go on"],["Floating address",e.
floating_address],["Failovers seen",k(e.failovers)]]})})]})}var os={starting:"plain",running:"good",blocked:"warn",down:"bad"},zn="amqp:// is the vhost chosen above, on this broker. Another is amqps://user:password@host:\
port/vhost.",jt="amqp:///",ss=(e,t)=>/^amqps?:\/\/\/?$/i.test(e.trim())?jt+encodeURIComponent(t):e,rs=e=>e.startsWith(jt)?`this broker, vhost ${decodeURIComponent(
e.slice(jt.length))}`:e,Gn=({uri:e,queue:t,exchange:o})=>n(_,{children:[t??o,n("small",{children:rs(e)})]}),is=[{title:"Link",cell:({name:e,kind:t})=>n(_,{children:[
n("span",{class:"name",children:e}),n("small",{children:t==="shovel"?t:`federated ${t}`})]})},{title:"From",kind:"extra",cell:e=>Gn(e.source)},{title:"To",kind:"\
extra",cell:e=>Gn(e.destination)},{title:"State",cell:({state:e,problem:t})=>n(_,{children:[n(M,{tone:os[e],children:Z(e)}),n("small",{children:t})]})},{title:"\
Forwarded",kind:"number extra",cell:e=>k(e.forwarded)},{title:"Actions",kind:"buttons",cell:e=>re()&&n(v,{kind:"quiet",onClick:()=>ls(e),children:"Reconnect"})}],
as=[{title:"Name",cell:({name:e,vhost:t})=>n(_,{children:[n("span",{class:"name",children:e}),n("small",{children:["vhost ",t]})]})},{title:"Kind",cell:({component:e,
status:t})=>n(_,{children:[e,n("small",{children:t.problem})]})},{title:"Settings",kind:"extra",cell:({value:e})=>n(ie,{of:{...e}})},{title:"Actions",kind:"butt\
ons",cell:e=>n(v,{kind:"quiet",onClick:()=>cs(e),children:"Delete"})}];function Wn(){let e=X(),t=B("pillarbox/links"),o=(a,l,m,f)=>()=>C({title:`New ${l}`,text:m,
action:"Create",fields:[{name:"name",label:"Name"},ge(e),...f,ce("settings","More settings","Any other fields of the parameter, in JSON")],async submit({text:u,
json:p}){let d=h=>h.endsWith("uri")?ss(u(h),u("vhost")):u(h),c={...Object.fromEntries(f.map(({name:h})=>[h,d(h)])),...p("settings")};return await Ce(l,u("name"),
$`parameters/${a}/${u("vhost")}/${u("name")}`,{value:c}),`Created ${l} ${u("name")}`}}),s=o("shovel","shovel","It moves every message from one queue to another,\
 and loses none.",[{name:"src-uri",label:"From broker",value:"amqp://",hint:zn},{name:"src-queue",label:"From queue"},{name:"dest-uri",label:"To broker",value:"\
amqp://"},{name:"dest-queue",label:"To queue"}]),r=o("federation-upstream","upstream","A policy with federation-upstream then chooses the exchanges and queues t\
hat draw from it.",[{name:"uri",label:"Broker",hint:zn}]),i=re()&&e.length>0&&n(_,{children:[n(v,{onClick:r,children:"New upstream"}),n(v,{kind:"primary",onClick:s,
children:"New shovel"})]});return n(R,{title:"Links",about:"Shovels and federation carry messages between brokers.",actions:i,children:[n(P,{title:"State",children:n(
O,{from:t,children:a=>n(ee,{columns:is,rows:a,empty:n(E,{icon:"links",title:"No links yet"})})})}),re()&&n(P,{title:"Parameters",children:n(Q,{address:"pillarbo\
x/parameters",columns:as,empty:n(E,{icon:"policies",title:"No shovels, upstreams or push subscriptions"})})})]})}function ls({vhost:e,name:t}){C({title:`Reconne\
ct ${t}?`,text:"Messages that are on their way may be sent twice.",action:"Reconnect",submit:()=>N("DELETE",$`shovels/vhost/${e}/${t}/restart`).then(()=>`Reconn\
ecting ${t}`)})}function cs({component:e,vhost:t,name:o}){C({title:`Delete ${o}?`,text:"Messages stop flowing through it. What it has collected from an exchange\
, and not yet passed on, is deleted.",action:"Delete",destroys:!0,submit:()=>N("DELETE",$`parameters/${e}/${t}/${o}`).then(()=>`Deleted ${o}`)})}function Jn(){let[e,t]=A({}),o=pe(null);ne(()=>{document.title="Log in \xB7 Pillarbox",document.activeElement===document.body&&o.current?.focus()},[]);let s=r=>{
let i=new Ve(new FormData(r));t({busy:!0}),wn(i.text("user"),i.text("password")).catch(a=>t({error:a.message}))};return n("main",{class:"login",children:n("form",
{class:"card",onSubmit:r=>(r.preventDefault(),e.busy||s(r.currentTarget)),children:[n("img",{src:"console/icon.svg",alt:""}),n("h1",{children:"Log in to Pillarb\
ox"}),n("p",{children:location.host}),n("label",{class:"field",children:["User",n("input",{ref:o,name:"user",autocomplete:"username",autocapitalize:"off",required:!0})]}),
n("label",{class:"field",children:["Password",n("input",{name:"password",type:"password",autocomplete:"current-password",required:!0})]}),e.error&&n(q,{tone:"ba\
d",title:e.error}),n("button",{class:"button primary","aria-busy":e.busy,children:"Log in"})]})})}var us=[[600,"10 min"],[3600,"1 hour"],[21600,"6 hours"],[86400,"1 day"]],ds="queues?page=1&page_size=100&sort=oldest_message_age_ms&sort_reverse=true",ms={memory:[
"bad","Producers are held up, as memory is short"],disk:["bad","Producers are held up, as the disk is nearly full"],store_failed:["bad","Producers are held up, \
as the store has failed"],stalled:["bad","Nothing is confirmed, as the broker is stalled"],journal_set_aside:["bad","Confirmed messages may be missing"],store_damaged:[
"bad","The journal has been damaged"],no_active:["bad","Nobody serves clients"],one_copy:["warn","The cluster has no spare copy"],standby_dropped:["warn","A sta\
ndby does not keep up"],group_incomplete:["warn","The cluster is not whole"]};function Kn(){let[e,t]=A(600),o=B("overview",2),{value:s,error:r,address:i}=Be(2),
a=B(le()?`pillarbox/history?seconds=${e}`:null,2).value,l=B(ds),m=(l.value?.items??[]).filter(c=>c.messages_ready>0),f=m.filter(ze),u=o.value&&`${o.value.cluster_name}\
 \xB7 version ${o.value.product_version}`,p=Je(s),d={series:a,span:e};return n(R,{title:"Overview",about:u&&u+(s?` \xB7 up ${se(s.uptime_seconds)}`:""),actions:le()&&
n(pt,{label:"Span of the charts",options:us,value:e,onChange:t}),children:[n(O,{from:o,children:({message_stats:c,queue_totals:h,object_totals:T})=>n(_,{children:[
i&&!r&&!o.error&&(p||l.value)&&n(ps,{status:s,stuck:f}),p&&(s?.from_copy?n(_t,{cluster:p}):n(bt,{cluster:p})),c&&h&&T&&n(mt,{of:p?[["Ready",k(h.messages_ready)],
["Queues",k(T.queues)],["Exchanges",k(T.exchanges)]]:[["Published",Ee(c.publish_details.rate),"/s"],["Delivered",Ee(c.deliver_get_details.rate),"/s"],["Ready",k(
h.messages_ready)],["Queues",k(T.queues)],["Connections",k(T.connections)],["Consumers",k(T.consumers)]]})]})}),le()&&!p&&n("div",{class:"columns",children:[n(te,
{title:"Rates",...d,format:ue,lines:[["published","Published"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(te,{title:"Backlog",...d,format:Ee,
lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),!p&&n(P,{title:"Waiting longest",actions:n("a",{href:"#/queues",children:"All queues"}),children:n(
O,{from:l,children:()=>n(ee,{columns:qt(!1),rows:[...new Set([...f,...m])].slice(0,5),empty:n(E,{icon:"good",title:"No message is waiting"})})})}),le()&&n("div",
{class:"columns three",children:[n(te,{title:"Latency",note:"time in a queue",...d,format:se,lines:[["wait_median","Median"],["wait_99","99th percentile"]]}),n(
te,{title:"Memory",note:s&&`limit ${F(s.memory.limit_bytes)}`,...d,format:F,lines:[["memory","Messages"],["resident","Process"]]}),n(te,{title:"Disk",note:s&&`${F(
s.store.disk_free_bytes)} free`,...d,format:F,lines:[["disk_used","Used"]]})]})]})}function ps({status:e,stuck:t}){if(e?.alarms.length)return n(_,{children:e.alarms.
map(({kind:r,detail:i})=>{let[a,l]=ms[r]??["warn",`${Z(r)} alarm`];return n(q,{tone:a,title:`${l}:`,children:[i,"."]})})});let o=e?.cluster&&Ht(e.cluster);if(o)
return n(q,{tone:"warn",title:o,children:n("a",{href:"#/cluster",children:"See the cluster"})});if(Je(e))return n(q,{tone:"good",title:"Healthy.",children:"No a\
larms, and every member is in step."});if(e&&!e.serving)return n(q,{tone:"warn",title:"Not serving clients.",children:"The broker is starting or stopping."});if(t.
length>0){let r=t.slice(0,3).map(i=>i.name).join(", ")+(t.length>3?"\u2026":"");return n(q,{tone:"warn",title:`${j(t.length,"queue")} ${t.length>1?"are":"is"} s\
tuck.`,children:["Consumers are finishing nothing in ",r,"."]})}let s=e?.links.filter(r=>r.state==="down").length;return s?n(q,{tone:"warn",title:`${j(s,"link")}\
 down.`,children:n("a",{href:"#/links",children:"See why"})}):n(q,{tone:"good",title:"Healthy.",children:e?"No alarms, and no queue is stuck.":"None of your que\
ues is stuck."})}function Zn(){let e=X(),t=ct("administrator","policymaker"),o=r=>t&&n(_,{children:[n(v,{kind:"quiet",onClick:()=>Yn([r.vhost],r),children:"Edit"}),n(v,{kind:"qu\
iet",onClick:()=>hs(r),children:"Delete"})]}),s=[{title:"Policy",sort:"name",cell:r=>n("span",{class:"name",children:r.name})},...Ge(e.length>1),{title:"Pattern",
cell:r=>n("code",{children:r.pattern})},{title:"Applies to",kind:"extra",cell:r=>r["apply-to"]},{title:"Definition",kind:"extra",cell:r=>n(ie,{of:r.definition})},
{title:"Priority",sort:"priority",kind:"number extra",cell:r=>`${r.priority}`},{title:"Actions",kind:"buttons",cell:o}];return n(R,{title:"Policies",about:"Sett\
ings that reach queues and exchanges by name. The match with the highest priority applies.",actions:t&&n(v,{kind:"primary",disabled:!e.length,onClick:()=>Yn(e),
children:"New policy"}),children:n(P,{children:n(Q,{address:"policies",search:"policies",vhosts:e,columns:s,empty:n(E,{icon:"policies",title:"No policies yet",children:"\
One can give many queues a length limit or a dead-letter exchange."})})})})}function Yn(e,t){C({title:t?`Edit ${t.name}`:"New policy",text:"It applies at once. \
A limit on length or age discards the messages that are over it.",action:"Save",fields:[...t?[]:[{name:"name",label:"Name"}],ge(e),{name:"pattern",label:"Patter\
n",value:t?.pattern,hint:"A regular expression, such as ^orders\\."},{name:"apply-to",label:"Applies to",value:t?.["apply-to"],options:["queues","exchanges","al\
l","classic_queues","quorum_queues"]},{name:"priority",label:"Priority",kind:"number",value:`${t?.priority??0}`},ce("definition","Definition",'Such as {"max-len\
gth": 10000, "dead-letter-exchange": "dead"}',t?.definition)],async submit({text:o,json:s}){let r={pattern:o("pattern"),"apply-to":o("apply-to"),priority:o("pri\
ority"),definition:s("definition")},i=$`policies/${o("vhost")}/${t?.name??o("name")}`;return await(t?N("PUT",i,r):Ce("policy",o("name"),i,r)),"Saved the policy"}})}
function hs({vhost:e,name:t}){C({title:`Delete policy ${t}?`,text:"What it matches goes back to its own arguments, or to the next policy.",action:"Delete",destroys:!0,
submit:()=>N("DELETE",$`policies/${e}/${t}`).then(()=>`Deleted policy ${t}`)})}var fs=25;function Re(e){let t=e.properties.headers?.["x-death"];return Array.isArray(t)&&t[0]instanceof Object?t[0]:void 0}function to({queue:e}){let t=$`pillarbox/queues/${e.
vhost}/${e.name}`,[o,s]=A([]),[r,i]=A(0),[a,l]=A([]),[m,f]=A(),u=`${t}/messages?count=${fs}&after=${o.at(-1)?.id??""}&round=${r}`,p=B(u,0),d=pe(o),c=p.value&&p.
address!==u?d.current:d.current=o,h=p.value??[],T=c.at(-1)?.number??0,y=h.find(b=>b.id===m)??h[0],x=h.filter(b=>a.includes(b.id)),S=x.map(b=>b.id);ne(()=>l([]),
[o]);let g=(b,L,I)=>Xn(L,V=>N("POST",`${t}/${b}`,{ids:S,to:I,allow_transient:V})),w=j(S.length,"message"),G="Each goes to the back of the queue in which it last\
 died.",ae=n(_,{children:[n(v,{disabled:!x.length||!x.every(Re),onClick:()=>C({title:`Replay ${w}?`,text:G,action:"Replay",submit:()=>g("replay","Replayed")}),children:"\
Replay"}),n(v,{disabled:!x.length,onClick:()=>C({title:`Move ${w}`,fields:[{name:"to",label:"To queue"}],action:"Move",submit:({text:b})=>g("move","Moved",b("to"))}),
children:"Move"}),n(v,{kind:"danger",disabled:!x.length,onClick:()=>C({title:`Delete ${w}?`,text:"This cannot be undone.",action:"Delete",destroys:!0,submit:()=>g(
"delete","Deleted")}),children:"Delete"}),h.some(Re)&&n(v,{kind:"primary",onClick:()=>C({title:"Replay all dead letters?",text:`${e.name} holds ${j(e.messages_ready,
"message")}. ${G}`,action:"Replay",submit:()=>Xn("Replayed",b=>bs(t,e.messages_ready,b))}),children:"Replay all"})]});return n(P,{children:[n("div",{class:"tool\
bar",children:[n("label",{class:"check",children:[n("input",{type:"checkbox","aria-label":"Choose all on this page",checked:x.length>0&&x.length===h.length,onChange:b=>l(
b.currentTarget.checked?h.map(L=>L.id):[])}),x.length?`${x.length} chosen`:`${k(e.messages_ready)} ready`]}),n(v,{kind:"quiet",onClick:()=>i(r+1),children:"Refr\
esh"}),n("div",{class:"actions",children:ae})]}),n(O,{from:p,children:()=>y?n("div",{class:"browser",children:[n("ol",{"aria-label":"Messages",children:h.map((b,L)=>{
let I=T+L+1,V=W=>l(W?[...S,b.id]:S.filter(H=>H!==b.id));return n("li",{class:b===y?"open":"",children:[n("input",{type:"checkbox","aria-label":`Choose message ${I}`,
checked:S.includes(b.id),onChange:W=>V(W.currentTarget.checked)}),n("button",{type:"button","aria-pressed":b===y,onClick:()=>f(b.id),children:[n("span",{children:[
n("span",{class:"faint",children:I})," ",n("b",{children:b.routing_key||"(no key)"}),b.redelivered&&n(M,{tone:"warn",children:"Redelivered"}),Re(b)&&n(M,{tone:"\
bad",children:oe(Re(b)?.reason)}),n("small",{children:se(b.age_ms/1e3)})]}),n("samp",{children:b.payload_encoding==="string"?b.payload.slice(0,120)||"(empty)":`${F(
b.payload_bytes)} of binary`})]})]},b.id)})}),n(gs,{message:y,save:()=>_s(t,y,h[h.indexOf(y)-1]?.id??c.at(-1)?.id)},y.id)]}):n(E,{title:c.length?"No more messag\
es":"No message is waiting",children:"Those that a consumer holds show here once it returns them."})}),n("footer",{class:"toolbar",children:[n("span",{class:"fa\
int",children:"Browsing consumes nothing, and keeps the order."}),n(v,{disabled:!c.length,onClick:()=>s(c.slice(0,-1)),children:"Previous"}),n(v,{disabled:!y||T+
h.length>=e.messages_ready,onClick:()=>s([...c,{id:h.at(-1).id,number:T+h.length}]),children:"Next"})]})]})}function no({payload:e,payload_encoding:t}){return t===
"string"?new TextEncoder().encode(e):Uint8Array.from(atob(e),o=>o.charCodeAt(0))}function gs({message:e,save:t}){let o=no(e),s=e.payload_encoding==="string"?vn(
e.payload):null,[r,i]=A(s?"json":e.payload_encoding==="string"?"text":"hex"),{headers:a={},...l}=e.properties,m=u=>Object.entries(u).map(([p,d])=>[p,oe(d)]),f=Re(
e);return n("article",{"aria-label":"Message",children:[n("div",{class:"actions",children:[n(pt,{label:"Show the body as",options:[["text","Text"],["json","JSON"],
["hex","Hex"]],value:r,onChange:i}),n("span",{class:"faint",children:[o.length<e.payload_bytes&&`first ${F(o.length)} of `,F(e.payload_bytes)]}),n(v,{kind:"quie\
t",onClick:t,children:"Download"})]}),n("pre",{class:r,tabIndex:0,"aria-label":"Body",children:r==="hex"?yn(o):r==="text"?new TextDecoder().decode(o):s??n("span",
{class:"faint",children:"This is not valid JSON."})}),n("h3",{children:"Delivery"}),n(Y,{of:[["exchange",ye(e.exchange)],["routing key",e.routing_key],...f?m({"\
died in":`${oe(f.queue)} (${oe(f.reason)}, ${oe(f.count)}\xD7)`}):[],...m(l)]}),Object.keys(a).length>0&&n(_,{children:[n("h3",{children:"Headers"}),n(Y,{of:m(a)})]})]})}
async function _s(e,t,o=""){let s=await _e(`${e}/messages?count=1&after=${o}&truncate=${t.payload_bytes}`).catch(()=>[]);s[0]?.id===t.id?Me("message.bin",no(s[0])):
de("The queue has changed: refresh, and try again")}async function Xn(e,t){let o=await t(!1);return o.need_consent?.length?(C({title:`Put ${j(o.need_consent.length,
"persistent message")} in a queue that is not durable?`,text:"They would be lost when the broker restarts or fails over.",action:"Go ahead",destroys:!0,submit:async()=>{
let s=await t(!0);return eo(e,{...s,done:o.done+s.done,gone:Math.max(0,s.gone-o.done)})}}),`${e} ${j(o.done,"message")}; ${k(o.problems.length)} stayed`):eo(e,o)}
function eo(e,t){let o=`${e} ${j(t.done,"message")}${t.gone?`; ${k(t.gone)} had already left the queue`:""}`;if(t.problems.length)throw new Error(`${o}. ${k(t.problems.
length)} stayed: ${t.problems[0]}`);return o}async function bs(e,t,o){let s={done:0,gone:0,problems:[]};for(let[r,i]=[0,""];r<t;){let a=await _e(`${e}/messages?\
count=${Math.min(100,t-r)}&truncate=0&after=${i}`);if(a.length===0)break;let l=await _e(`${e}/replay`,{ids:a.filter(Re).map(m=>m.id),allow_transient:o});[s.done,
s.gone,r,i]=[s.done+l.done,s.gone+l.gone,r+a.length,a.at(-1).id],s.problems.push(...l.problems),s.need_consent=[...s.need_consent??[],...l.need_consent??[]]}return Dt(),
s}var ys=[["","Summary"],["messages","Messages"],["bindings","Bindings"]];function oo({vhost:e,name:t,tab:o=""}){let s=$`queues/${e}/${t}`,r=B(s,2),i=r.value,a=i&&
n(_,{children:[n(It,{queue:i}),n(be,{of:{[`vhost ${e}`]:!0,durable:i.durable,exclusive:i.exclusive,"auto-delete":i.auto_delete}})]});return n(R,{title:t,parent:"\
Queues",about:a,actions:i&&n(_,{children:[n(v,{onClick:()=>Ut(e,"",t),children:"Publish"}),n(v,{kind:"danger",onClick:()=>xs(i),children:"Purge"}),n(v,{kind:"da\
nger",onClick:()=>Cs(i),children:"Delete queue"})]}),children:n(O,{from:r,children:m=>n(_,{children:[ze(m)&&n(vs,{queue:m}),n("nav",{class:"tabs","aria-label":"\
Queue",children:ys.map(([f,u])=>n("a",{href:`#/${s}/${f}`,"aria-current":f===o?"page":void 0,children:u}))}),o==="messages"?n(to,{queue:m}):o==="bindings"?n(We,
{title:"Bindings",vhost:e,address:`${s}/bindings`,queue:t}):n(ks,{queue:m,address:s})]})})})}function vs({queue:e}){let t=e.message_stats.redeliver_details.rate;
return t>0?n(q,{tone:"warn",title:"Messages keep coming back.",children:["Consumers take ",ue(t)," and return them all. The first in the queue is the likely cau\
se."]}):n(q,{tone:"warn",title:"Consumers have stopped acknowledging.",children:["They hold ",j(e.messages_unacknowledged,"message"),". Close their connections \
to bring those back to the front."]})}function ks({queue:e,address:t}){let o=B(`pillarbox/history/${t}`).value,s=e.oldest_message_age_ms,r=Object.entries(e.discarded).
filter(([,i])=>i>0);return n(_,{children:[n(mt,{of:[["Ready",k(e.messages_ready)],["Unacknowledged",k(e.messages_unacknowledged)],["Oldest message",s===null?"\u2014":
se(s/1e3)],["Size",F(e.message_bytes_ready)],["Consumers",k(e.consumers)],["Dead-lettered",k(e.dead_lettered)]]}),n("div",{class:"columns",children:[n(te,{title:"\
Rates",series:o,span:1800,format:ue,lines:[["published","In"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(te,{title:"Backlog",series:o,span:1800,
format:Ee,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(P,{title:"Consumers",children:n(ee,{columns:Ft,rows:e.consumer_details?.slice(0,100)??
[],empty:n(E,{icon:"consumers",title:"Nobody is consuming"})})}),n(P,{title:"Settings",children:n(Y,{of:[["Type",e.type],["Arguments",n(ie,{of:e.arguments})],["\
Policy",e.policy&&n(_,{children:[e.policy," ",n(ie,{of:e.effective_policy_definition??{}})]})],["Memory",F(e.memory)],["Discarded",r.map(([i,a])=>`${Z(i)}: ${k(
a)}`).join(" \xB7 ")||null]]})})]})}function xs({vhost:e,name:t,messages_ready:o}){C({title:`Purge ${t}?`,text:`This discards every ready message, of which ther\
e are ${k(o)} now. It cannot be undone.`,action:"Purge",destroys:!0,submit:()=>N("DELETE",$`queues/${e}/${t}/contents`).then(()=>`Purged ${t}`)})}function Cs({vhost:e,
name:t,messages:o}){C({title:`Delete ${t}?`,text:`The queue goes with its ${j(o,"message")} and its bindings, and its consumers are cancelled. It cannot be undo\
ne.`,action:"Delete",destroys:!0,async submit(){return await N("DELETE",$`queues/${e}/${t}`),location.hash="#/queues",`Deleted queue ${t}`}})}var[vt,De]=[176,44],[ws,Qt,yt]=[416,58,24];function so(e){let t=new Map,o=(p,d)=>{let c=`${d} ${p}`;return t.get(c)??t.set(c,{name:p,isQueue:d,x:0,y:0}).get(c)},
s=[];for(let p of e.toSorted((d,c)=>d.from.localeCompare(c.from)||d.to.localeCompare(c.to))){let[d,c]=[o(p.from,!1),o(p.to,p.toQueue)];s.some(h=>h.from===d&&h.to===
c)||s.push({from:d,to:c,labels:[]}),p.label&&s.find(h=>h.from===d&&h.to===c)?.labels.push(p.label)}let r=[...t.values()],i=new Set,a=yt,l=(p,d)=>{let c=s.filter(
h=>h.from===p&&h.to!==p&&!i.has(h.to)).map(h=>h.to);[p,...c].forEach(h=>i.add(h)),c.forEach(h=>l(h,d+1)),p.x=yt+d*ws,p.y=c.length?(c[0].y+c.at(-1).y)/2:(a+=Qt)-
Qt},m=r.filter(p=>!s.some(d=>d.to===p)),f=p=>kt([p],s,"from","to").size,u=m.map(p=>({root:p,size:f(p)})).sort((p,d)=>d.size-p.size);for(let p of[...u.map(({root:d})=>d),
...r.filter(d=>!d.isQueue)])i.has(p)||(l(p,0),a+=yt);return r.sort((p,d)=>p.y-d.y||p.x-d.x),{nodes:r,edges:s,width:Math.max(...r.map(({x:p})=>p))+vt+yt,height:a-
(Qt-De)}}function kt(e,t,o,s){let r=new Set(e);for(let i of r)t.forEach(a=>a[o]===i&&r.add(a[s]));return r}var io=500,Vt=`page=1&page_size=${io}`;function ao({firstVhost:e,firstExchange:t}){let o=X(),[s,r]=A(e),i=s??o[0],a=o.map(l=>[l,l]);return n(R,{title:"Routing",
about:"Type a key to see which queues a message would reach. Nothing is sent.",actions:o.length>1&&n(je,{label:"Vhost",options:a,value:i??"",onChange:r}),children:i!==
void 0&&n($s,{vhost:i,first:i===e?t:void 0},i)})}function $s({vhost:e,first:t}){let o=B($`exchanges/${e}?`+`${Vt}&sort=bindings&sort_reverse=true`,10).value?.items??
[],[s,r]=A(t),[i,a]=A(),[l,m]=A(""),f=s??o[0]?.name,u=B($`bindings/${e}?`+`${Vt}&declared=true`,10),p=f===""||(u.value?.total_count??0)>io,d=B(p&&f!==void 0?`${Ne(
e,f)}/bindings/source?${Vt}`:null,10),{reached:c,problem:h}=Ts(e,f,Ue(i),Ue(l)),T=o.map(y=>[y.name,ye(y.name)]).sort();return n(P,{children:[n("div",{class:"too\
lbar",children:[n(je,{label:"Exchange",options:T,value:f??"",onChange:r}),n("input",{type:"search",class:"grow","aria-label":"Routing key",placeholder:"Routing \
key, such as orders.eu.created",spellcheck:!1,autocapitalize:"off",value:i??"",onInput:y=>a(y.currentTarget.value)}),n("input",{type:"text",class:"grow","aria-l\
abel":"Headers",placeholder:'Headers, such as {"region": "eu"}',spellcheck:!1,value:l,onInput:y=>m(y.currentTarget.value)})]}),n("p",{class:"verdict","aria-live":"\
polite",children:[h??(c?c.length?`Reaches ${j(c.length,"queue")}:`:"Reaches no queue.":"Choose an exchange, and type a key."),c?.slice(0,30).map(y=>n(_,{children:[
" ",n(we,{vhost:e,name:y})]}))]}),n(O,{from:p?d:u,children:({items:y,total_count:x})=>y.length===0?n(E,{icon:"routing",title:"No bindings yet",children:"Bind a \
queue to an exchange, and it shows here."}):n(_,{children:[n(Ss,{vhost:e,bindings:y,exchanges:o,source:f,reached:c,pick:r}),p&&n("footer",{class:"toolbar faint",
children:["This exchange alone: ",k(y.length)," of its ",j(x,"binding"),"."]})]})})]})}function Ts(e,t,o,s){let[r,i]=[];try{r=Ot(s,"headers")}catch(u){i=u.message}
let l=r&&t!==void 0&&(o!==void 0||s!=="")?$`pillarbox/route/${e}/${t||"amq.default"}`:null,{value:m,error:f}=B(l,10,{routing_key:o??"",headers:r});return{reached:m?.
queues,problem:i??f?.message}}var ro=(e,t)=>e.length>t?`${e.slice(0,t-1)}\u2026`:e;function Ss({vhost:e,bindings:t,exchanges:o,source:s,reached:r,pick:i}){let a=({
routing_key:g,arguments:w})=>[g,...Object.entries(w).map(([G,ae])=>`${G}=${oe(ae)}`)].filter(Boolean).join(" "),l=o.filter(g=>typeof g.arguments["alternate-exch\
ange"]=="string"),{nodes:m,edges:f,width:u,height:p}=so([...t.map(g=>({from:g.source,to:g.destination,toQueue:g.destination_type==="queue",label:a(g)})),...l.map(
g=>({from:g.name,to:oe(g.arguments["alternate-exchange"]),toQueue:!1,label:"otherwise"}))]),d=m.filter(g=>g.isQueue&&r?.includes(g.name)),c=kt(m.filter(g=>!g.isQueue&&
g.name===s),f,"from","to"),h=kt(d,f,"to","from"),T=g=>d.includes(g)||c.has(g)&&h.has(g),y=g=>g?"lit":r?"dim":"",x=({from:g,to:w,labels:G})=>{let[ae,b,L,I]=[g.x+
vt,g.y+De/2,w.x,w.y+De/2],V=ae+56,W=f.filter(H=>H.to===w&&H.labels.length).findIndex(H=>H.from===g);return n("g",{class:`edge ${y(T(g)&&T(w))}`,children:[n("tit\
le",{children:G.join(`
`)}),n("path",{d:`M${ae} ${b}C${V} ${b} ${V-20} ${I} ${V+36} ${I}H${L}m-6 -4l6 4-6 4`}),W<2&&n("text",{x:L-14,y:I+(W>0?16:-7),"text-anchor":"end",children:ro(G.
join(", "),20)})]})},S=g=>n("a",{class:`node ${y(T(g))} ${!g.isQueue&&g.name===s?"source":""}`,href:g.isQueue?$`#/queues/${e}/${g.name}`:"#/routing",onClick:w=>g.
isQueue||(w.preventDefault(),i(g.name)),children:[n("title",{children:ye(g.name)}),n("rect",{x:g.x,y:g.y,width:vt,height:De,rx:g.isQueue?6:De/2}),n("text",{x:g.
x+18,y:g.y+19,children:ro(ye(g.name),20)}),n("text",{x:g.x+18,y:g.y+34,class:"kind",children:g.isQueue?"queue":`${o.find(w=>w.name===g.name)?.type??""} exchange`})]});
return n("div",{class:"scroll graph",children:n("svg",{width:u,height:p,role:"group","aria-label":"Exchanges, bindings and queues",children:[f.toSorted((g,w)=>+T(
g.to)-+T(w.to)).map(x),m.map(S)]})})}function lo(){let e=B("pillarbox/store",2),t=(e.value?.damaged??[]).flatMap(s=>s.losses).reduce((s,r)=>s+r.messages,0),o=re()&&n(_,{children:[t>0&&n(v,{onClick:()=>Ps(
t),children:"Give up unreadable messages"}),n(v,{onClick:Es,children:"Check now"})]});return n(P,{title:"Journal",actions:o,children:n(O,{from:e,children:({open:s,
checked_bytes:r,total_bytes:i,repaired:a,damaged:l})=>n(_,{children:[l.map(({path:m,offset:f,reason:u,losses:p})=>n(q,{tone:"bad",title:`${m} is damaged at offs\
et ${f}: ${u}.`,children:p.map(({owner:d,messages:c})=>`Unreadable in ${d}: ${k(c)}.`).join(" ")})),n(Y,{of:[["Latest check",s?i?`${F(r)} of ${F(i)}`:"Yet to be\
gin":"The journal is closed"],["Files repaired",k(a)]]})]})})})}function Es(){N("POST","pillarbox/store/scrub").then(()=>de("Checking every file"),e=>de(e.message))}
function Ps(e){C({title:`Give up the ${k(e)} that cannot be read?`,text:"The other members are asked once more. What none of them has is removed for good, and t\
he queues go on.",action:"Give up",destroys:!0,submit:()=>N("DELETE",`pillarbox/store/damaged?at_most=${e}`).then(()=>"Gave up the unreadable messages")})}var Ns=[{title:"Address",cell:e=>n("code",{children:e.address})},{title:"Role",cell:e=>e.role},{title:"Transport",cell:e=>e.tls?n(M,{tone:"good",children:"TLS"}):
n(M,{tone:"warn",children:e.sctp?"SCTP, unencrypted":"Unencrypted"})},{title:"Connections",kind:"number extra",cell:e=>k(e.connections)},{title:"Refused",kind:"\
number extra",cell:e=>k(e.refused)}];function co(){let e=B("pillarbox/status"),t=B("pillarbox/system",60),o=t.value&&re()&&n(_,{children:[n(v,{onClick:Bs,children:"\
Roll back"}),n(v,{kind:"primary",onClick:Ms,children:"Install an update"})]});return n(R,{title:"System",about:e.value&&`Pillarbox ${e.value.version} \xB7 up ${se(
e.value.uptime_seconds)}`,actions:re()&&n(_,{children:[n(v,{onClick:Ls,children:"Export definitions"}),n(v,{onClick:Rs,children:"Import definitions"})]}),children:[
t.value?.status.notices.map(s=>n(q,{tone:"warn",title:s})),n(P,{title:"Appliance",actions:o,children:t.error?.word==="no_appliance"?n(E,{icon:"system",title:"Th\
is is not an appliance",children:"Update it the way that it was installed, such as with the package manager."}):n(O,{from:t,children:({status:s})=>n(Y,{of:[["Na\
me",s.hostname],["Version",n(_,{children:[s.version," ",s.on_trial&&n(M,{tone:"warn",children:"On trial"})]})],["System",`Slot ${s.slot}, root ${s.root_hash.slice(
0,12)}`],["Addresses",Object.entries(s.addresses).map(([r,i])=>`${r}: ${i.join(" ")}`).join(" \xB7 ")],["SSH key",s.ssh_fingerprint]]})})}),n(lo,{}),n(P,{title:"\
Client ports",children:n(O,{from:e,children:({listeners:s})=>n(ee,{columns:Ns,rows:s,empty:n(E,{title:"No ports are open"})})})})]})}var uo=e=>e.notes.join(" ");
function Ms(){C({title:"Install an update",text:"The signature is checked, the idle slot is written, and the appliance reboots, which cuts off every client. If \
the new version does not come up healthy, this one comes back.",action:"Install and reboot",destroys:!0,fields:[{name:"bundle",label:"A pillarbox.update file",kind:"\
file"}],submit:({file:e})=>N("POST","pillarbox/system/update",e("bundle")).then(uo)})}function Bs(){C({title:"Roll back?",text:"The appliance reboots into the v\
ersion before the last update, which cuts off every client.",action:"Roll back and reboot",destroys:!0,submit:()=>N("POST","pillarbox/system/rollback").then(uo)})}
function Ls(){xn("definitions").then(e=>Me("definitions.json",e),e=>de(e.message))}function Rs(){C({title:"Import definitions",text:"What has no meaning here is\
 passed over, and the rest applies whole or not at all. It replaces the users, permissions and policies that it names.",action:"Import",fields:[{name:"file",label:"\
An export of Pillarbox or RabbitMQ",kind:"file"}],async submit({file:e}){let{summary:t,skipped:o}=await N("POST","pillarbox/definitions",e("file")),s=`Imported ${t}`;
return o.length&&C({title:"Passed over",text:`${s}, but not these:`,items:o,action:"Close",submit:async()=>s}),s}})}var po="With commas: administrator, monitoring, policymaker or management. Applications need none.",ho=e=>e.tags.length?n(be,{of:Object.fromEntries(e.tags.map(t=>[
t,!0]))}):n(U,{});function fo(){let e=B("permissions").value??[],t=r=>e.filter(i=>i.user===r.name).map(i=>i.vhost).join(", ");return n(R,{title:"Users",actions:n(
v,{kind:"primary",onClick:()=>C({title:"New user",action:"Create user",fields:[{name:"name",label:"Name"},{name:"password",label:"Password",kind:"password",optional:!0,
hint:"With none, the user logs in by certificate only."},{name:"tags",label:"Tags",optional:!0,hint:po}],async submit({text:r}){let i=$`users/${r("name")}`;return await Ce(
"user",r("name"),i,{password:r("password"),tags:r("tags")}),location.hash=`#/${i}`,`Created user ${r("name")}`}}),children:"New user"}),children:n(P,{children:n(
Q,{address:"users",search:"users",columns:[{title:"User",sort:"name",cell:({name:r})=>n("a",{class:"name",href:$`#/users/${r}`,children:r})},{title:"Tags",cell:ho},
{title:"Vhosts",kind:"extra",cell:r=>t(r)||n(U,{})},{title:"Logs in with",kind:"extra",cell:r=>r.has_password?"Password or certificate":"Certificate only"}],empty:n(
E,{title:"No users"})})})})}function go({name:e}){let t=$`users/${e}`,o=B(t),s=l=>C({title:`Edit ${e}`,action:"Save",fields:[{name:"tags",label:"Tags",optional:!0,
hint:po,value:l.tags.join(", ")},{name:"password",label:"New password",kind:"password",optional:!0,hint:"Leave it empty to keep the old one."}],submit:({text:m})=>N(
"PUT",t,{tags:m("tags"),password:m("password")||void 0}).then(()=>`Saved ${e}`)}),r=()=>C({title:`Delete ${e}?`,text:`The user's connections are closed at once,\
 and their certificates stop working.${e===lt()?.user?" This is you: you will be logged out.":""}`,action:"Delete",destroys:!0,async submit(){return await N("DE\
LETE",t),location.hash="#/users",`Deleted user ${e}`}}),i=o.value,a=i&&n(_,{children:[n(v,{onClick:()=>s(i),children:"Edit"}),n(v,{kind:"danger",onClick:r,children:"\
Delete user"})]});return n(R,{title:e,parent:"Users",about:i?.tags.length?ho(i):null,actions:a,children:n(O,{from:o,children:()=>n(_,{children:[n(mo,{user:e,isTopic:!1}),
n(mo,{user:e,isTopic:!0})]})})})}function mo({user:e,isTopic:t}){let o=X(),[s,r]=t?["topic-permissions","topic permission"]:["permissions","permission"],i=[t?"e\
xchange":"configure","write","read"],a=$`users/${e}/${s}`,l=p=>C({title:p?`Edit this ${r}`:`Add a ${r}`,text:`Patterns are regular expressions for ${t?"routing \
keys":"the names of queues and exchanges"}. An empty one allows nothing.`,action:"Save",fields:[ge(p?[p.vhost]:o),...i.map(d=>({name:d,label:Z(d),optional:d!=="\
exchange",value:p?.[d]??(d==="exchange"?"amq.topic":".*")}))],async submit({text:d}){let c=h=>h.vhost===d("vhost")&&(!t||h.exchange===d("exchange"));if(!(p&&c(p))&&
(await _e(a)).some(c))throw new Error(`A ${r} for ${t?`${d("exchange")} in `:""}vhost ${d("vhost")} exists already: edit that one`);return await N("PUT",$`${s}/${d(
"vhost")}/${e}`,Object.fromEntries(i.map(h=>[h,d(h)]))),`Saved the ${r}`}}),m=({vhost:p,exchange:d})=>C({title:`Remove this ${r}?`,text:t?`${e} may then use any\
 key on ${d}.`:`${e} is cut off from vhost ${p} at once.`,action:"Remove",destroys:!0,submit:()=>N("DELETE",$`${s}/${p}/${e}`+(t?$`/${d}`:"")).then(()=>`Removed\
 the ${r}`)}),f=[{title:"Vhost",cell:p=>p.vhost},...i.map(p=>({title:Z(p),cell:d=>d[p]?n("code",{children:d[p]}):n(U,{})})),{title:"Actions",kind:"buttons",cell:p=>n(
_,{children:[n(v,{kind:"quiet",onClick:()=>l(p),children:"Edit"}),n(v,{kind:"quiet",onClick:()=>m(p),children:"Remove"})]})}],u=t?"Any routing key is allowed":"\
This user cannot connect to any vhost yet";return n(P,{title:Z(`${r}s`),actions:n(v,{disabled:!o.length,onClick:()=>l(),children:["Add ",r]}),children:n(Q,{address:a,
columns:f,empty:n(E,{icon:"certificates",title:u})})})}var Ds=[{title:"Vhost",sort:"name",cell:e=>n("span",{class:"name",children:e.name})},{title:"Description",kind:"extra",cell:e=>e.description||n(U,{})},{title:"M\
essages",sort:"messages",kind:"number",cell:e=>e.message_stats&&k(e.messages)},{title:"In",kind:"number extra",cell:e=>e.message_stats&&me(e.message_stats.publish_details)},
{title:"Out",kind:"number extra",cell:e=>e.message_stats&&me(e.message_stats.deliver_get_details)},{title:"Actions",kind:"buttons",cell:e=>n(v,{kind:"quiet",onClick:()=>Os(
e),children:"Delete"})}];function _o(){return n(R,{title:"Vhosts",about:"Each has its own queues, exchanges and permissions.",actions:n(v,{kind:"primary",onClick:As,
children:"New vhost"}),children:n(P,{children:n(Q,{address:"vhosts",search:"vhosts",columns:Ds,empty:n(E,{icon:"vhosts",title:"No vhosts"})})})})}function As(){
C({title:"New vhost",action:"Create vhost",fields:[{name:"name",label:"Name"},{name:"description",label:"Description",optional:!0}],async submit({text:e}){return await Ce(
"vhost",e("name"),$`vhosts/${e("name")}`,{description:e("description")}),`Created vhost ${e("name")}`}})}function Os({name:e,messages:t}){C({title:`Delete vhost\
 ${e}?`,text:`All its queues, exchanges and policies go, with ${j(t,"message")}. It cannot be undone.`,fields:[{name:"name",label:"Type its name to go ahead"}],
action:"Delete",destroys:!0,async submit({text:o}){if(o("name")!==e)throw new Error("That is not its name");return await N("DELETE",$`vhosts/${e}`),`Deleted vho\
st ${e}`}})}var bo=[{name:"overview",title:"Overview",onStandby:!0,page:()=>n(Kn,{})},{name:"queues",title:"Queues",heading:"Messaging",page:(e,t,o)=>t?n(oo,{vhost:e,name:t,
tab:o}):n(Rn,{})},{name:"exchanges",title:"Exchanges",page:(e,t)=>t?n(Qn,{vhost:e,name:t}):n(jn,{})},{name:"routing",title:"Routing",page:(e,t)=>n(ao,{firstVhost:e,
firstExchange:t})},{name:"connections",title:"Connections",page:e=>e?n(qn,{name:e}):n(On,{})},{name:"consumers",title:"Consumers",page:()=>n(In,{})},{name:"poli\
cies",title:"Policies",heading:"Administration",page:()=>n(Zn,{})},{name:"users",title:"Users",allowed:re,page:e=>e?n(go,{name:e}):n(fo,{})},{name:"vhosts",title:"\
Vhosts",allowed:re,page:()=>n(_o,{})},{name:"certificates",title:"Certificates",allowed:re,page:()=>n(Pn,{})},{name:"links",title:"Links",allowed:le,page:()=>n(
Wn,{})},{name:"cluster",title:"Cluster",allowed:le,onStandby:!0,page:()=>n(Vn,{})},{name:"system",title:"System",allowed:le,onStandby:!0,page:()=>n(co,{})}];function Is(){
try{return(location.hash.slice(2)||"overview").split("/").map(decodeURIComponent)}catch{return[]}}function qs(){let e=document.documentElement.dataset,t=e.theme?
e.theme==="dark":matchMedia("(prefers-color-scheme: dark)").matches;localStorage.setItem("theme",e.theme=t?"light":"dark")}function Fs({user:e}){dt(window,"hash\
change");let[t,...o]=Is(),s=JSON.stringify([t,...o.slice(0,2)]),[r,i]=A(!1),a=pe(null),{value:l,error:m}=Be(),f=Je(l);ke(()=>{i(!1),a.current?.focus({preventScroll:!0}),
scrollTo(0,0)},[s]);let u=bo.find(d=>d.name===t),p=!!(f&&l?.from_copy&&u&&!u.onStandby);return n(_,{children:[n("aside",{class:r?"open":"",children:[n("header",
{children:[n("a",{class:"brand",href:"#/overview",children:[n("img",{src:"console/icon.svg",alt:""}),"Pillarbox"]}),n("button",{type:"button",class:"bare menu",
"aria-label":"Menu","aria-expanded":r,onClick:()=>i(!r),children:n(he,{name:"menu"})})]}),n("nav",{"aria-label":"Sections",children:bo.filter(d=>d.allowed?.()??
!0).map(d=>n(_,{children:[d.heading&&n("p",{children:d.heading}),n("a",{href:`#/${d.name}`,"aria-current":d===u?"page":void 0,onClick:()=>i(!1),children:[n(he,{
name:d.name}),d.title]})]}))}),n("footer",{children:[n("span",{children:e}),n("button",{type:"button",class:"bare","aria-label":"Switch theme",title:"Switch the\
me",onClick:qs,children:n(he,{name:"theme"})}),n("button",{type:"button",class:"bare","aria-label":"Log out",title:"Log out",onClick:()=>$n().catch(d=>de(d.message)),
children:n(he,{name:"leave"})})]})]}),n("main",{ref:a,tabIndex:-1,children:[m&&n(q,{tone:"bad",title:`${m.message}.`,children:"What you see may be out of date. \
Trying again\u2026"}),f&&p&&n(_t,{cluster:f}),u?f&&!p&&!u.onStandby?n(R,{title:u.title,children:n(bt,{cluster:f})}):n(He.Provider,{value:p,children:u.page(...o)}):
n(E,{icon:"search",title:"There is no such page"})]},s),n(Sn,{})]})}function Us(){let e=lt();sn(e?n(Fs,{user:e.user}):n(Jn,{}),document.body)}addEventListener("\
keydown",e=>{e.key!=="/"||e.target.closest("input, textarea, select, dialog")||(e.preventDefault(),document.querySelector("input[type=search]")?.focus())});document.
documentElement.dataset.theme=localStorage.getItem("theme")??"";Pe.addEventListener("session",Us);Cn();
